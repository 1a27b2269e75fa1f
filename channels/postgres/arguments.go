package postgres

import (
	"context"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/inturn-gateway/inturn/channels/postgres/statement"
)

// bind returns the values and types of a statement's parameters. Values go as text, so a number
// keeps every digit, and the database infers their types.
//
// The statements of a call share one list of arguments. Those that this one skips go as NULL of a
// stated type, since nothing in the statement would tell the database one.
func (c *conn) bind(sql string, args []jsontext.Value) (values [][]byte, types []uint32, err error) {
	if len(args) == 0 {
		return nil, nil, nil
	}
	used := statement.Parse(sql).Params
	if len(used) == 0 {
		return nil, nil, nil
	}
	args = args[:min(slices.Max(used), len(args))]
	values, types = make([][]byte, len(args)), slices.Repeat([]uint32{pgtype.TextOID}, len(args))
	var lists []int
	for _, n := range used {
		if i := n - 1; 0 <= i && i < len(args) && types[i] != 0 {
			values[i], types[i] = argumentText(args[i]), 0
			if args[i].Kind() == '[' {
				lists = append(lists, i)
			}
		}
	}
	if len(lists) == 0 {
		return values, types, nil
	}
	// A list is JSON to a parameter that takes JSON, and an array to any other.
	described, err := c.pg.Prepare(context.Background(), "", sql, types)
	if err != nil {
		return nil, nil, err
	}
	for _, i := range lists {
		if oid := described.ParamOIDs[i]; oid != pgtype.JSONOID && oid != pgtype.JSONBOID && oid != pgtype.TextOID {
			values[i] = appendArray(nil, args[i])
		}
	}
	return values, types, nil
}

// argumentText returns nil for null, a string's own text, and any other value as it was written.
func argumentText(arg jsontext.Value) []byte {
	switch arg.Kind() {
	case 'n':
		return nil
	case '"':
		text, _ := jsontext.AppendUnquote([]byte{}, arg) // The request was checked to be JSON.
		return text
	default:
		return arg
	}
}

// appendArray writes a JSON list in the syntax of PostgreSQL's arrays.
func appendArray(b []byte, list jsontext.Value) []byte {
	var elements []jsontext.Value
	_ = json.Unmarshal(list, &elements) // The request was checked to be JSON.
	b = append(b, '{')
	for i, element := range elements {
		if i > 0 {
			b = append(b, ',')
		}
		switch element.Kind() {
		case 'n':
			b = append(b, "NULL"...)
		case '[':
			b = appendArray(b, element)
		default:
			b = append(b, '"')
			for _, c := range argumentText(element) {
				if c == '"' || c == '\\' {
					b = append(b, '\\')
				}
				b = append(b, c)
			}
			b = append(b, '"')
		}
	}
	return append(b, '}')
}
