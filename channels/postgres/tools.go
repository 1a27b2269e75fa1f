package postgres

import (
	"github.com/google/jsonschema-go/jsonschema"

	"github.com/inturn-gateway/inturn/channels"
)

var selectTool = channels.Tool{
	Name:        "sql_select",
	Description: "Run one SQL statement that only reads on a PostgreSQL target. A long result is cut, so use LIMIT.",
	Fields: channels.Fields{
		"select": channels.Field("string", "One statement that begins with SELECT, WITH, VALUES, TABLE, SHOW or EXPLAIN. It cannot write."),
		"args":   argsField,
	},
	Required: []string{"select"},
	ReadOnly: true,
}

var executeTool = channels.Tool{
	Name:        "sql_execute",
	Description: "Run SQL statements that write on a PostgreSQL target. They are one transaction, which the gateway begins and commits.",
	Fields: channels.Fields{
		"execute": {Type: "array", Items: &jsonschema.Schema{Type: "string"}, Description: "The statements, one in each string, without BEGIN or COMMIT."},
		"args":    argsField,
		"max_rows": channels.Field("integer", "The most rows that may change, cascades and triggers included; with more, all is rolled back. "+
			"The reviewer relies on it, so give it unless you alter, truncate or drop a table."),
	},
	Required: []string{"execute"},
}

// argsField names each type, since some clients refuse a list whose items have none.
var argsField = &jsonschema.Schema{
	Type: "array", Description: "The values of $1, $2 and so on, in every statement. A string serves for any type, such as a date, JSON or a very large number.",
	Items: &jsonschema.Schema{AnyOf: []*jsonschema.Schema{{Type: "string"}, {Type: "number"}, {Type: "boolean"}, {Type: "null"}}},
}
