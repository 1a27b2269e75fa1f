package postgres

import (
	"bytes"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/events/redact"
	"github.com/inturn-gateway/inturn/lanes/api"
)

// table gathers the first rows of an answer as JSON, without secrets. A row is kept whole or not at all.
type table struct {
	secrets *redact.Redactor
	limit   int // in bytes of JSON

	columns   []string
	types     []uint32
	rows      []byte // the list, without its closing bracket
	truncated bool
	redacted  bool
}

// reset starts on the answer to a statement, and forgets any earlier one.
func (t *table) reset(fields []pgconn.FieldDescription) {
	*t = table{secrets: t.secrets, limit: t.limit, rows: append(t.rows[:0], '['), columns: []string{}}
	for _, field := range fields {
		t.columns = append(t.columns, string(t.clean([]byte(field.Name))))
		t.types = append(t.types, field.DataTypeOID)
	}
}

// add keeps a row, and reports whether there was room for it.
func (t *table) add(row [][]byte) bool {
	size := len(t.rows)
	for _, value := range row {
		size += len(value)
	}
	if t.truncated = t.truncated || size >= t.limit; t.truncated {
		return false
	}
	rows := t.rows
	if len(rows) > 1 {
		rows = append(rows, ',')
	}
	rows = append(rows, '[')
	for i, value := range row {
		if i > 0 {
			rows = append(rows, ',')
		}
		rows = t.appendValue(rows, t.types[i], value)
	}
	rows = append(rows, ']')
	if t.truncated = len(rows) >= t.limit; !t.truncated {
		t.rows = rows
	}
	return !t.truncated
}

// appendValue never converts a value. What JSON can hold as PostgreSQL printed it goes as it is, and
// the rest, such as a date or NaN, as a string.
func (t *table) appendValue(b []byte, oid uint32, value []byte) []byte {
	if value == nil {
		return append(b, "null"...)
	}
	value = t.clean(value)
	switch oid {
	case pgtype.BoolOID:
		if string(value) == "t" {
			return append(b, "true"...)
		}
		return append(b, "false"...)
	case pgtype.Int2OID, pgtype.Int4OID, pgtype.Int8OID, pgtype.OIDOID, pgtype.NumericOID, pgtype.Float4OID, pgtype.Float8OID:
		if jsontext.Value(value).IsValid() {
			return append(b, value...)
		}
	case pgtype.JSONOID, pgtype.JSONBOID:
		if compact := jsontext.Value(bytes.Clone(value)); compact.IsValid() && isShallow(value) && compact.Compact() == nil {
			return append(b, compact...)
		}
	}
	b, _ = jsontext.AppendQuote(b, value) // The database sends UTF-8.
	return b
}

// isShallow reports whether every reader of a ticket can take a JSON value inside it.
func isShallow(value []byte) bool {
	if len(value) <= 2*api.MaxJSONDepth {
		return true
	}
	for d := jsontext.NewDecoder(bytes.NewReader(value)); d.StackDepth() <= api.MaxJSONDepth; {
		if _, err := d.ReadToken(); err != nil {
			return true
		}
	}
	return false
}

func (t *table) clean(text []byte) []byte {
	text, found := t.secrets.Cut(text, len(text), false)
	t.redacted = t.redacted || found
	return text
}

// result returns an [api.SQLResult] in the form in which it is stored.
func (t *table) result(rowsChanged *int64) *events.Result {
	stored := struct {
		Columns     []string       `json:"columns,omitzero"`
		Rows        jsontext.Value `json:"rows,omitzero"`
		RowsChanged *int64         `json:"rows_changed,omitzero"`
	}{Columns: t.columns, RowsChanged: rowsChanged}
	if t.columns != nil {
		stored.Rows = slices.Concat(t.rows, []byte("]"))
	}
	payload, _ := json.Marshal(stored, jsontext.AllowInvalidUTF8(true)) // The rows are valid by their making.
	return &events.Result{Channel: info.Name, Payload: payload, Truncated: t.truncated, Redacted: t.redacted}
}
