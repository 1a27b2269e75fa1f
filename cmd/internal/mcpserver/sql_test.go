package mcpserver_test

import (
	"testing"

	"github.com/inturn-gateway/inturn/harness/rig"
	"github.com/inturn-gateway/inturn/harness/rig/pgtest"
	"github.com/inturn-gateway/inturn/harness/rig/rigtest"
	"github.com/inturn-gateway/inturn/lanes"
)

func TestTheSQLTools(t *testing.T) {
	t.Parallel()
	for _, stdio := range []bool{false, true} {
		db := pgtest.New(t, "create table t (n numeric)")
		gateway := rigtest.Start(t, rig.Options{
			Files: map[string][]byte{"writer": []byte(pgtest.WriterPassword), "reader": []byte(pgtest.ReaderPassword)},
			Config: `
targets:
  db:
    postgres: ` + db.URL() + `
    credential: {password: {file: ./writer}}
    read_credential: {user: reader, password: {file: ./reader}}
actions:
  look: {target: db, match: select, read: true, approval: allow}
  write: {target: db, match: execute, approval: allow}
`,
		})
		a := world{Gateway: gateway, t: t, stdio: stdio}.connect(gateway.Token(rig.AgentA))
		if tools := a.tools(); !tools["sql_select"].Annotations.ReadOnlyHint || tools["sql_execute"].Annotations.ReadOnlyHint {
			t.Error("only sql_select should be marked as a read")
		}
		const big = "12345678901234567890.10"
		a.call("sql_execute", `{"target": "db", "execute": ["insert into t values ($1), ($2)"], "args": [`+big+`, null], "max_rows": 2}`,
			"2 rows changed").is(t, "db:1", lanes.Succeeded, false)
		a.call("write", `{"execute": "delete from t", "select": "", "args": [], "max_rows": 0}`, "max_rows is 0").is(t, "db:2", lanes.Failed, true)
		a.call("sql_select", `{"target": "db", "select": "table t"}`, "[\"n\"]\n["+big+"]\n[null]").is(t, "_read-db:1", lanes.Succeeded, false)
	}
}
