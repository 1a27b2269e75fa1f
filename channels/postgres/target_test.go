package postgres_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/inturn-gateway/inturn/channels/describe"
	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/harness/channeltest"
	"github.com/inturn-gateway/inturn/harness/rig/pgtest"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/config"
)

const (
	plainTarget  = `postgres: "postgres://app@db.example/shop"`
	readerTarget = plainTarget + ", read_credential: {user: reader}"
)

func TestBadSettingsAreRefused(t *testing.T) {
	for _, c := range []struct{ target, action, want string }{
		{`postgres: "postgres://app:hunter22@db.example/shop"`, "match: select", "move it to credential"},
		{`postgres: "postgres://app:hunter22%@db.example/shop"`, "match: select", "write a URL"},
		{`postgres: "host=db.example password=hunter22"`, "match: select", "write a URL"},
		{`postgres: "postgres://db.example/shop"`, "match: select", "name the user"},
		{`postgres: "postgres://app@db.example/shop?sslmode=prefer"`, "match: select", "sslmode must be"},
		{`postgres: "postgres://app@db.example/shop?host=other"`, "match: select", "no other option"},
		{plainTarget + ", read_credential: {password: {vault: a}}", "match: select", "user is missing"},
		{plainTarget, "match: select, read: true, approval: allow", "read_credential"},
		{readerTarget, "match: execute, read: true", "execute writes"},
		{readerTarget, `match: "delete from {table}"`, "write select or execute"},
		{readerTarget, `match: execute, lane: "user-{id}"`, "id"},
	} {
		_, err := config.Parse("inturn.yaml", fmt.Appendf(nil, "targets: {t: {%s}}\nactions: {a: {target: t, %s}}", c.target, c.action))
		if err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "hunter22") {
			t.Errorf("%s with %s: got %v, want %q", c.target, c.action, err, c.want)
		}
	}
}

func TestRouting(t *testing.T) {
	f := channeltest.New(t, readerTarget, "actions:", "  look: {target: t, match: SELECT, read: true, approval: allow}",
		`  write: {target: t, match: execute, conditions: [{when: "max_rows < 3", approval: allow}, {when: "sql.contains('salary')", approval: deny, reason: no salaries}]}`)
	for request, want := range map[string]string{
		`"select": "select $1", "args": [1]`:           "_read-t allow SQL SELECT",
		`"action": "look", "select": "table t"`:        "_read-t allow SQL TABLE",
		`"execute": ["delete from t", "select 'key'"]`: "t ask SQL DELETE, SELECT",
		`"execute": "delete from t", "max_rows": 2`:    "t allow",
		`"execute": "delete from t", "max_rows": 3`:    "t ask",
		`"execute": ["select", "table salary"]`:        "no salaries",
		`"action": "look", "execute": "delete from t"`: "takes its SQL as select",
		`"execute": "delete from t", "read": true`:     "always a write",
		`"select": "delete from t"`:                    "send any other statement as execute",
		`"select": "copy t to program 'true'"`:         "send any other statement as execute",
		`"select": "select 1; delete from t"`:          "more than one statement",
		`"select": "select 1\u0000"`:                   "NUL",
		`"select": "select 1", "execute": "select 1"`:  "either select",
		`"execute": []`:                                                      "either select",
		`"select": "select 1", "max_rows": 1`:                                "use LIMIT",
		`"execute": "delete from t", "max_rows": -1`:                         "negative",
		`"execute": ["delete from t", "commit"]`:                             "statement 2 controls the transaction",
		`"select": "select $2", "args": [1]`:                                 "uses $2",
		`"select": "select '$1'", "args": [1]`:                               "which no statement uses",
		`"execute": "set track_counts = 0", "max_rows": 1`:                   "names track_counts",
		`"select": "select '` + strings.Repeat("x", api.MaxBodyBytes) + `'"`: "over the limit",
	} {
		var req api.Request
		channeltest.Check(json.Unmarshal([]byte(`{"target": "t", `+request+`}`), &req))
		plan, err := f.Config.Route(&req)
		got := fmt.Sprint(err)
		if err == nil {
			got = fmt.Sprint(plan.Lane, " ", plan.Policy.Approval, " ", describe.PublicLine(describe.ShowCall(&plan.Call, 0)))
		}
		if !strings.Contains(got, want) {
			t.Errorf("%.80s: got %q, want %q", request, got, want)
		}
	}
}

func TestCheckLogsInAsBothUsers(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "")
	for reader, want := range map[string]string{
		pgtest.Reader:    "<nil>",
		pgtest.Superuser: "could end other sessions",
		pgtest.Writer:    "a user of its own",
		"stranger":       "password authentication failed",
	} {
		f.reader = reader
		f.reconnect()
		if got := fmt.Sprint(f.Check(t.Context(), "t")); !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %q", reader, got, want)
		}
	}
}

func TestOnlyTheTargetSaysHowToConnect(t *testing.T) {
	f := newFixture(t, "")
	for name, value := range map[string]string{
		"PGPASSWORD": pgtest.WriterPassword, "PGOPTIONS": "-c work_mem=77MB", "PGSSLMODE": "verify-full", "PGPORT": "none", "PGSSLROOTCERT": "/missing",
	} {
		t.Setenv(name, value)
	}
	if got := f.succeeds(`{"select": "show work_mem"}`); string(got.Rows) != `[["4MB"]]` {
		t.Errorf("got %s", got.Rows)
	}
	bare := channeltest.New(t, fmt.Sprintf("postgres: %q", f.db.URL()))
	channeltest.WantUnsent(t, bare.Attempt(bare.Route(api.Request{SQL: api.SQL{Select: "select"}})), "password")
}

func TestTLS(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, "")
	byName := strings.Replace(db.URL(), "127.0.0.1", "localhost", 1) // The certificate is for the address.
	for _, c := range []struct{ url, ca, refusal string }{
		{db.URL() + "?sslmode=verify-full", db.CA(), ""},
		{db.URL() + "?sslmode=verify-full", "", "name that authority"},
		{byName + "?sslmode=verify-full", db.CA(), "localhost"},
		{byName + "?sslmode=verify-ca", db.CA(), ""},
		{byName + "?sslmode=verify-ca", "", "unknown authority"},
		{byName + "?sslmode=require", "", ""},
	} {
		keys := fmt.Sprintf("postgres: %q, credential: {password: {vault: writer}}", c.url)
		if c.ca != "" {
			keys += ", ca: " + c.ca
		}
		f := channeltest.New(t, keys)
		f.Vault.Store("writer", pgtest.WriterPassword)
		e := f.Attempt(f.Route(api.Request{SQL: api.SQL{Select: "select ssl from pg_stat_ssl where pid = pg_backend_pid()"}}))
		if c.refusal != "" {
			channeltest.WantUnsent(t, e, c.refusal)
		} else if channeltest.WantSent(t, e, events.Succeeded, ""); !strings.Contains(string(e.Result.Payload), "[[true]]") {
			t.Errorf("%s: got %s", c.url, e.Result.Payload)
		}
	}
}
