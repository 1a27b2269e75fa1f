package e2e

import (
	"fmt"
	"net/http"
	"strconv"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/harness/rig"
	"github.com/inturn-gateway/inturn/harness/rig/pgtest"
	"github.com/inturn-gateway/inturn/harness/rig/rigtest"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/api"
)

func TestMain(m *testing.M) {
	defer pgtest.Stop()
	m.Run()
}

// sqlWorld is a gateway whose target "db" is a real database, behind a link that can lose a COMMIT.
type sqlWorld struct {
	*world
	db *pgtest.Link
}

func startPostgres(t *testing.T) sqlWorld {
	db := pgtest.New(t, "create table notes (id serial, ticket text default current_setting('inturn.ticket'), note text)").Link()
	return sqlWorld{db: db, world: &world{t: t, Gateway: rigtest.Start(t, rig.Options{
		Files: map[string][]byte{"writer": []byte(pgtest.WriterPassword), "reader": []byte(pgtest.ReaderPassword)},
		Config: fmt.Sprintf(`targets:
  db:
    postgres: %s
    credential: {password: {file: ./writer}}
    read_credential: {user: %s, password: {file: ./reader}}
actions:
  db-read: {target: db, match: select, read: true, approval: allow}
  db-write: {target: db, match: execute}
`, db.URL(), pgtest.Reader),
	})}}
}

// ask starts an agent's process that runs SQL, and returns once its card is there.
func (w sqlWorld) ask(agent string, args ...string) (*rig.Process, api.Ticket) {
	w.t.Helper()
	process := w.spawn(agent, append([]string{"sql", "db"}, args...)...)
	card, err := w.AwaitCard(w.t.Context(), "db", agent, process)
	w.must(err)
	return process, card
}

func (w sqlWorld) insert(agent, note string) (*rig.Process, api.Ticket) {
	w.t.Helper()
	return w.ask(agent, "--max-rows", "1", "insert into notes (note) values ($1)", note)
}

func (w sqlWorld) wantNotes(want string) {
	w.t.Helper()
	w.equal("the table", w.db.Query("select string_agg(ticket || ' ' || note, ', ' order by id) from notes"), want)
}

func TestPostgresTakesTransactionsInTicketOrder(t *testing.T) {
	t.Parallel()
	w := startPostgres(t)
	a, first := w.insert(rig.AgentA, "apples")
	b, second := w.insert(rig.AgentB, "pears")
	w.mentions("the card", w.cli(rig.Reviewer, "show", first.Ref).Stdout(), "insert into notes (note) values ($1)", "apples", "at most 1 row")

	w.approve(second.Ref)
	read := w.cli(rig.AgentA, "sql", "db", "select count(*), 9007199254740993 as big from notes")
	w.equal("a read while the lane waits", read.Stdout(), "[\"count\",\"big\"]\n[0,9007199254740993]\n")
	w.approve(first.Ref)
	w.exits(a, 0)
	w.exits(b, 0)
	w.wantNotes("1 apples, 2 pears")

	a, first = w.insert(rig.AgentA, "plums")
	b, second = w.insert(rig.AgentB, "figs")
	w.approve(second.Ref)
	w.reject(first.Ref, "no plums")
	w.exits(b, 0)
	a.Wait()
	w.mentions("the rejected agent", a.Stderr(), "no plums")

	_, third := w.ask(rig.AgentA, "--max-rows", "1", "delete from notes")
	w.approve(third.Ref)
	w.mentions("the ticket", w.settles(third.Ref, lanes.Failed).Detail, "changed 3 rows")
	w.wantNotes("1 apples, 2 pears, 4 figs")
	w.wantSoundLog()
}

func TestSQLIsAdmittedLikeAnyCall(t *testing.T) {
	t.Parallel()
	w := startPostgres(t)
	request := func(key, arg string) *api.Request {
		return &api.Request{Target: "db", Key: key, SQL: api.SQL{Execute: api.Statements{"select $1"}, Args: []jsontext.Value{[]byte(strconv.Quote(arg))}}}
	}
	first := w.submitAs(w.agent(), request("k", "a"))
	w.equal("a repeat", w.submitAs(w.agent(), request("k", "a")).Ref, first.Ref)
	w.refused(w.try(request("k", "b")), http.StatusConflict)
	token := w.Token(rig.AgentA)
	w.refused(w.try(request("", token)), http.StatusBadRequest, "token")
	w.refused(w.try(&api.Request{Target: "db", SQL: api.SQL{Select: "select '" + token + "'"}}), http.StatusBadRequest, "token")
	w.refused(w.try(&api.Request{Target: "db", SQL: api.SQL{Execute: api.Statements{"select '" + token + "'"}}}), http.StatusBadRequest, "token")
}

func TestPostgresSettlesALostCommit(t *testing.T) {
	t.Parallel()
	w := startPostgres(t)
	for _, c := range []struct {
		note    string
		fault   pgtest.Fault
		restart bool
		want    api.State
	}{
		{"answer lost", pgtest.LoseAnswer, false, lanes.Succeeded},
		{"commit lost", pgtest.LoseCommit, false, lanes.Failed},
		{"answer lost in a crash", pgtest.LoseAnswer, true, lanes.Succeeded},
		{"commit lost in a crash", pgtest.LoseCommit, true, lanes.Failed},
	} {
		_, card := w.insert(rig.AgentA, c.note)
		broken := make(chan struct{})
		w.db.Break(c.fault, func() {
			if c.restart {
				w.Kill()
			}
			close(broken)
		})
		_, _ = w.reviewer().Approve(t.Context(), card.Ref, api.Decision{}) // The kill may come before the answer.
		if <-broken; c.restart {
			w.must(w.Start(t.Context()))
		}
		w.mentions(c.note, w.settles(card.Ref, c.want).Detail, "the database says")
	}
	w.wantNotes("1 answer lost, 3 answer lost in a crash")
	w.wantSoundLog()
}

func TestPostgresNeedsNoPersonAfterACrashBeforeCommit(t *testing.T) {
	t.Parallel()
	w := startPostgres(t)
	_, card := w.ask(rig.AgentA, "insert into notes (note) values ('never'); select pg_sleep(600)")
	w.approve(card.Ref)
	const sleeping = "select count(*) from pg_stat_activity where datname = current_database() and wait_event = 'PgSleep'"
	w.db.Await(sleeping, "1")
	w.crash()
	w.settles(card.Ref, lanes.Failed)
	w.db.Await(sleeping, "0")
	w.wantNotes("")
	w.wantSoundLog()
}

// It is not parallel, as the crash of the server would cut off the others.
func TestPostgresHoldsTheLaneIfTheDatabaseCrashedToo(t *testing.T) {
	w := startPostgres(t)
	_, first := w.insert(rig.AgentA, "in doubt")
	b, second := w.insert(rig.AgentB, "next")
	w.approve(second.Ref)
	w.db.Break(pgtest.LoseAnswer, func() { w.db.Down.Store(true) })
	w.approve(first.Ref)
	w.await("the lost answer", w.db.Down.Load)
	w.db.Crash()
	w.db.Down.Store(false)
	w.settles(first.Ref, lanes.Unknown)
	w.wantNotes("1 in doubt")

	_, err := w.reviewer().Resolve(t.Context(), first.Ref, api.Resolution{As: events.Applied, Reason: "the row is there"})
	w.must(err)
	w.exits(b, 0)
	w.wantNotes("1 in doubt, 2 next")
	w.wantSoundLog()
}
