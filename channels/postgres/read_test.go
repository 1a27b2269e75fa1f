package postgres_test

import (
	"strings"
	"testing"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/harness/rig/pgtest"
)

func TestValuesAreExact(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "")
	for _, c := range []struct{ sql, args, want string }{
		{"select $1::int8, $2::numeric", `[9007199254740993, 0.10000000000000000000000001]`, `[[9007199254740993,0.10000000000000000000000001]]`},
		{"select 1.50, 0.1::float8 + 0.2, 1e100::float8, 'NaN'::numeric, '-inf'::float4", `[]`, `[[1.50,0.30000000000000004,1e+100,"NaN","-Infinity"]]`},
		{"select $1::bool, false, $2::text, $3::text, $4::text", `[true, null, "", "é\n'; --"]`, `[[true,false,null,"","é\n'; --"]]`},
		{"select $1::jsonb, $2::json", `[{"n": 12345678901234567890.5}, [1, "a"]]`, `[[{"n":12345678901234567890.5},[1,"a"]]]`},
		{`select '{"a": 1, "a": 2}'::json`, `[]`, `[["{\"a\": 1, \"a\": 2}"]]`},
		{"select date '2027-01-04', '\\x00ff'::bytea, array[1, 2]", `[]`, `[["2027-01-04","\\x00ff","{1,2}"]]`},
		{"select unnest($1::text[])", `[["a,b", "\"\\", null, "NULL"]]`, `[["a,b"],["\"\\"],[null],["NULL"]]`},
		{"select n from generate_series(1, 5) n where n = any($1)", `[[2, 4]]`, `[[2],[4]]`},
		{"select 1 where false", `[]`, `[]`},
		{"select (repeat('[', 300) || repeat(']', 300))::jsonb", `[]`, `[["` + strings.Repeat("[", 300) + strings.Repeat("]", 300) + `"]]`},
	} {
		if got := f.succeeds(`{"select": %q, "args": %s}`, c.sql, c.args); string(got.Rows) != c.want {
			t.Errorf("%s: got %s, want %s", c.sql, got.Rows, c.want)
		}
	}
}

// The reads here go as the owner of the tables, so that no missing right stops them.
func TestAReadCannotWrite(t *testing.T) {
	t.Parallel()
	f := newFixture(t, `create table t as select 1 n; create sequence s;
		create function wipe() returns int language sql as 'delete from t returning n';
		create function unlock() returns int language plpgsql as 'begin set transaction read write; return wipe(); end';
		create function unset() returns int language plpgsql as 'begin reset transaction_read_only; return wipe(); end'`, withoutReader)
	for _, sql := range []string{
		"select wipe()", "select unlock()", "select unset()", "select nextval('s')", "select * into u from t",
		"select set_config('transaction_read_only', 'off', true), wipe()",
		"select set_config('transaction_read_only', null, false), wipe()",
		"with gone as (delete from t returning n) select * from gone",
		"explain analyze delete from t", "explain analyze create table u as select 1", "select lo_create(0)",
	} {
		if e := f.send(`{"select": %q}`, sql); e.Outcome != events.Failed || e.Unsent {
			t.Errorf("%s: got %+v", sql, e)
		}
	}
	const state = "select count(*), to_regclass('u'), (select is_called from s), (select count(*) from pg_largeobject_metadata) from t"
	if got := f.db.Query(state); got != "1||f|0" {
		t.Errorf("the database holds %s", got)
	}
}

func TestReadsGoAsTheReader(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "")
	if got := f.succeeds(`{"select": "select session_user"}`); string(got.Rows) != `[["`+pgtest.Reader+`"]]` {
		t.Errorf("got %s", got.Rows)
	}
}

func TestAResultIsBounded(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "create table t (n int)")
	endless := f.succeeds(`{"select": "select generate_series(1, 1e12)"}`)
	if rows := string(endless.Rows); !f.last.Result.Truncated || len(rows) > resultBytes || len(rows) < resultBytes-16 || !endless.Rows.IsValid() {
		t.Errorf("got %d bytes that end in %s", len(rows), rows[len(rows)-20:])
	}
	f.db.Await(othersAtWork, "0")

	if wide := f.succeeds(`{"select": "select repeat('x', %d)"}`, 17<<20); !f.last.Result.Truncated || string(wide.Rows) != "[]" {
		t.Errorf("a row above the limit gave %.40s", wide.Rows)
	}
	written := f.succeeds(`{"execute": "insert into t select generate_series(1, 5000) returning n"}`)
	if !f.last.Result.Truncated || *written.RowsChanged != 5000 || f.db.Query("select count(*) from t") != "5000" {
		t.Errorf("a write with a long answer changed %d rows", *written.RowsChanged)
	}
}

func TestSecretsAreRedacted(t *testing.T) {
	t.Parallel()
	const secret = pgtest.WriterPassword
	f := newFixture(t, "create table t as select '"+secret+"' as \""+secret+"\"")
	got := f.succeeds(`{"select": "select t.*, to_jsonb(t), convert_to(t::text, 'utf8') from t"}`)
	if !f.last.Result.Redacted || got.Columns[0] != "[redacted]" || string(got.Rows) != `[["[redacted]",{"[redacted]":"[redacted]"},"\\x28[redacted]29"]]` {
		t.Errorf("got %s %s", got.Columns, got.Rows)
	}
	f.fails(`"([redacted])"`, `{"select": "select upper(t::text)::int from t"}`)
}
