// Package pgtest gives tests a real PostgreSQL server, and a link to it that can lose a COMMIT.
package pgtest

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/inturn-gateway/inturn/harness/rig"
)

// The users of every database. Writer owns it, and Reader may read all of it.
//
//nolint:gosec // of a server that lasts for one test run
const (
	Writer         = "app"
	WriterPassword = "writer-pw-5f0c81d2"
	Reader         = "reader"
	ReaderPassword = "reader-pw-9b7e43aa"
	// Superuser needs no password.
	Superuser = "postgres"
)

// Database is one test's own database.
type Database struct {
	Addr, Name string
	t          testing.TB
}

// New makes a database and has Writer run the schema in it. Without initdb on the PATH the test is
// skipped, or in CI fails.
func New(t testing.TB, schema string) *Database {
	t.Helper()
	if _, err := exec.LookPath("initdb"); err != nil && os.Getenv("CI") != "true" {
		t.Skip("PostgreSQL's initdb is not on the PATH")
	}
	if err := start(); err != nil {
		t.Fatal(err)
	}
	db := &Database{Addr: shared.addr, Name: fmt.Sprint("test", databases.Add(1)), t: t}
	if _, err := shared.query(Superuser, "postgres", "create database "+db.Name+" owner "+Writer); err != nil {
		t.Fatal(err)
	}
	if _, err := shared.query(Writer, db.Name, schema); err != nil {
		t.Fatal(err)
	}
	return db
}

// URL is the setting of a target that writes as Writer.
func (db *Database) URL() string { return "postgres://" + Writer + "@" + db.Addr + "/" + db.Name }

// CA is the file by which a client can trust the server's certificate, which is for 127.0.0.1.
func (*Database) CA() string { return filepath.Join(shared.dir, "data", "server.crt") }

// Query runs SQL as the superuser. It returns the last statement's rows, a line each, with | between values.
func (db *Database) Query(sql string) string {
	db.t.Helper()
	rows, err := shared.query(Superuser, db.Name, sql)
	if err != nil {
		db.t.Fatalf("%s: %v", sql, err)
	}
	return rows
}

// Await waits until a query gives the wanted rows.
func (db *Database) Await(sql, want string) {
	db.t.Helper()
	if err := rig.Await(db.t.Context(), sql+" to give "+want, func() (bool, error) { return db.Query(sql) == want, nil }); err != nil {
		db.t.Fatal(err)
	}
}

// Crash has one backend kill itself, and waits until the server has recovered. It cuts off every
// test that is running, so a test that calls it must not be parallel.
func (db *Database) Crash() {
	db.t.Helper()
	const ready = "ready to accept connections"
	starts := strings.Count(shared.process.Stderr(), ready)
	_, _ = shared.query(Superuser, db.Name, "do $$ begin execute format('copy (select) to program %L', 'kill -9 ' || pg_backend_pid()); end $$")
	err := rig.Await(db.t.Context(), "recovery", func() (bool, error) { return strings.Count(shared.process.Stderr(), ready) > starts, nil })
	if err = errors.Join(err, shared.awaitReady()); err != nil {
		db.t.Fatal(err)
	}
}
