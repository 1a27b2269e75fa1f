package postgres_test

import (
	"errors"
	"fmt"
	"net"
	"testing"
	"time"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/harness/rig/pgtest"
)

const shop = `
create table users (id int primary key);
create table orders (user_id int references users on delete cascade);
create table log (note text);
create table watched (n int);
insert into users values (1), (2);
insert into orders values (1), (1), (2);
create function note() returns trigger language plpgsql as 'begin insert into log values (current_setting(''inturn.ticket'')); return null; end';
create constraint trigger late after insert on watched initially deferred for each row execute function note();
create function wipe() returns int language sql as 'delete from public.orders returning 1';
`

const shopState = "select (select count(*) from users), (select count(*) from orders), (select count(*) from log), (select count(*) from watched)"

func TestEveryChangedRowCounts(t *testing.T) {
	t.Parallel()
	f := newFixture(t, shop)
	for _, c := range []struct {
		execute string
		rows    int64
		state   string
	}{
		{`"delete from users where id = 1"`, 3, "1|1|0|0"},
		{`"insert into watched values (1)"`, 2, "1|1|1|1"},
		{`"with made as (insert into orders values (2), (2) returning 1) select 1"`, 2, "1|3|1|1"},
		{`["lock orders", "select wipe()", "insert into users values (3)"]`, 4, "2|0|1|1"},
		{`["create table made (id serial primary key)", "insert into made default values"]`, 1, "2|0|1|1"},
		{`["create temp table scratch as select 4 id", "insert into users table scratch"]`, 1, "3|0|1|1"},
		{`["delete from log", "create view public.pg_class as select * from pg_catalog.pg_class where false",
			"set search_path = public, pg_catalog"]`, 1, "3|0|0|1"},
	} {
		before := f.db.Query(shopState)
		f.fails(fmt.Sprint("changed ", c.rows, " row"), `{"execute": %s, "max_rows": %d}`, c.execute, c.rows-1)
		if got := f.db.Query(shopState); got != before {
			t.Errorf("%s left %s of %s though it failed", c.execute, got, before)
		}
		got := f.succeeds(`{"execute": %s, "max_rows": %d}`, c.execute, c.rows)
		if state := f.db.Query(shopState); *got.RowsChanged != c.rows || state != c.state {
			t.Errorf("%s changed %d rows and left %s", c.execute, *got.RowsChanged, state)
		}
	}
}

func TestWhatCannotBeCountedIsRolledBack(t *testing.T) {
	t.Parallel()
	f := newFixture(t, shop)
	host, port, _ := net.SplitHostPort(f.db.Addr)
	f.db.Query(fmt.Sprintf(`create extension postgres_fdw;
		create server self foreign data wrapper postgres_fdw options (host '%s', port '%s', dbname '%s');
		create user mapping for app server self options (user 'app', password '%s');
		create foreign table remote (user_id int) server self options (table_name 'orders'); grant all on remote to app`,
		host, port, f.db.Name, pgtest.WriterPassword))
	for execute, want := range map[string]string{
		`"do 'begin truncate orders; end'"`:                                  "truncates or alters the table public.orders",
		`"do 'begin truncate orders; exception when others then null; end'"`: "truncates or alters",
		`"alter table orders drop column user_id"`:                           "truncates or alters",
		`["delete from orders", "do 'begin drop table orders; end'"]`:        "drops or rewrites",
		`"delete from remote"`:                                               "foreign table public.remote",
		`"declare later cursor with hold for select wipe()"`:                 "read-only transaction",
		`["delete from orders", "do 'begin commit; end'"]`:                   "statement 2 of 2: ERROR: invalid transaction termination",
		`["delete from orders", "set client_encoding = 'SJIS'"]`:             "client_encoding must stay UTF8",
		`["delete from orders", "insert into users values (1)"]`:             "Key (id)=(1) already exists",
	} {
		f.fails(want, `{"execute": %s, "max_rows": 10}`, execute)
		if got := f.db.Query(shopState); got != "2|3|0|0" {
			t.Fatalf("%s left %s", execute, got)
		}
	}
	f.succeeds(`{"execute": "truncate orders"}`)
	f.db.Query("alter user app in database " + f.db.Name + " set track_counts = off")
	f.reconnect()
	f.fails("track_counts off", `{"execute": "delete from users", "max_rows": 0}`)
}

func TestStatementsShareTheArguments(t *testing.T) {
	t.Parallel()
	f := newFixture(t, shop)
	got := f.succeeds(`{"execute": ["insert into log values ($2) returning note", "delete from orders where user_id = $1"], "args": [1, "hello"]}`)
	if *got.RowsChanged != 3 || string(got.Rows) != `[["hello"]]` {
		t.Errorf("got %d rows changed and %s", *got.RowsChanged, got.Rows)
	}
}

func TestNothingOutlivesATicket(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "", withoutReader)
	first := f.succeeds(`{"execute": ["set work_mem = '77MB'", "create temp table t ()", "select pg_advisory_lock(1)", "select pg_backend_pid()"]}`)
	next := f.succeeds(`{"select": "select pg_backend_pid() where current_setting('work_mem') <> '77MB' and to_regclass('t') is null and not pg_advisory_unlock(1)"}`)
	if string(first.Rows) != string(next.Rows) {
		t.Errorf("backend %s was followed by %s", first.Rows, next.Rows)
	}
}

func TestAKeptConnectionThatDiedIsReplaced(t *testing.T) {
	t.Parallel()
	f := newFixture(t, shop)
	f.succeeds(`{"execute": "insert into log values ('a')"}`)
	f.db.Query("select pg_terminate_backend(pid, 10000) from pg_stat_activity where datname = current_database() and usename = 'app'")
	f.succeeds(`{"execute": "insert into log values ('b')"}`)
}

func TestAStatementIsCancelledAtItsTimeout(t *testing.T) {
	t.Parallel()
	f := newFixture(t, shop)
	for _, request := range []string{
		`{"select": "select pg_sleep(600)"}`,
		`{"execute": ["delete from orders", "set statement_timeout = 0", "set client_connection_check_interval = 0", "select pg_sleep(600)"]}`,
		`{"execute": "do 'begin delete from orders; loop begin perform pg_sleep(600); exception when query_canceled then null; end; end loop; end'"}`,
	} {
		f.timeout = 0
		f.succeeds(`{"select": "select"}`) // so that the short timeout is not spent on logging in
		f.succeeds(`{"execute": "select"}`)
		f.timeout = 500 * time.Millisecond
		f.fails("timeout", "%s", request)
		f.db.Await(othersAtWork, "0")
	}
	if got := f.db.Query(shopState); got != "2|3|0|0" {
		t.Errorf("the database holds %s", got)
	}
}

func TestCommitNeedsARecordAndAPermit(t *testing.T) {
	t.Parallel()
	f := newFixture(t, shop)
	const request = `{"execute": "delete from orders"}`
	refusal := errors.New("the lease ran out")

	f.record = func() error { return errors.New("the disk is full") }
	f.fails("the disk is full", request)

	var refused error
	f.permit = func() error { return refused }
	f.record = func() error { refused = refusal; return nil }
	if e := f.settled(f.send(request)); e.Outcome != events.Failed {
		t.Errorf("with the permit withdrawn before COMMIT: %+v", e)
	}
	if e := f.send(request); !e.Unsent {
		t.Errorf("without a permit: %+v", e)
	}
	if got := f.db.Query(shopState); got != "2|3|0|0" {
		t.Errorf("the database holds %s", got)
	}
}

func BenchmarkSendPostgreSQL(b *testing.B) {
	f := newFixture(b, shop)
	for _, c := range []struct{ name, request string }{
		{"select", `{"select": "select id from users where id = $1", "args": [1]}`},
		{"execute", `{"execute": "insert into log values ($1)", "args": ["a"]}`},
		{"execute with max_rows", `{"execute": "insert into log values ($1)", "args": ["a"], "max_rows": 1}`},
	} {
		b.Run(c.name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				f.succeeds("%s", c.request)
			}
		})
	}
}
