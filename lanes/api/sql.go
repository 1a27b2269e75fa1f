package api

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// SQL is the part of a [Request] or a [Call] that is for a PostgreSQL target. It has Select or Execute.
type SQL struct {
	Select  string           `json:"select,omitzero"`  // one statement, which the database keeps from writing
	Execute Statements       `json:"execute,omitzero"` // they run in one transaction
	Args    []jsontext.Value `json:"args,omitzero"`    // the values of $1, $2 and so on, in every statement
	// MaxRows is the most rows that Execute may change, cascades and triggers included. Nil is no limit.
	MaxRows *int64 `json:"max_rows,omitzero"`
}

// Statements is a list of SQL statements. In JSON, a single one may stand without the list.
type Statements []string

// UnmarshalJSONFrom implements json.UnmarshalerFrom.
func (s *Statements) UnmarshalJSONFrom(d *jsontext.Decoder) error {
	if d.PeekKind() != '"' {
		return json.UnmarshalDecode(d, (*[]string)(s))
	}
	*s = make(Statements, 1)
	return json.UnmarshalDecode(d, &(*s)[0])
}

// SQLResult is the part of a [Result] that comes from a PostgreSQL target.
type SQLResult struct {
	// Columns and Rows are those of the last statement that returned any. Each row is a list of
	// values, and a number has every digit that the database gave it.
	Columns     []string         `json:"columns,omitzero"`
	Rows        []jsontext.Value `json:"rows,omitzero"`
	RowsChanged *int64           `json:"rows_changed,omitzero"` // by Execute
}
