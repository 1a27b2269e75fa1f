package postgres_test

import (
	"strings"
	"testing"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/harness/rig/pgtest"
)

func TestALostCommitIsSettledByTheDatabase(t *testing.T) {
	t.Parallel()
	f := newFixture(t, shop, throughLink)
	for _, c := range []struct {
		fault pgtest.Fault
		want  events.Outcome
		state string
	}{{pgtest.LoseCommit, events.Failed, "2|3|0|0"}, {pgtest.LoseAnswer, events.Succeeded, "2|0|0|0"}} {
		f.link.Break(c.fault, nil)
		lost := f.send(`{"execute": "delete from orders"}`)
		if lost.Outcome != "" {
			t.Fatalf("the send gave %+v", lost)
		}
		f.link.Down.Store(true)
		if e := f.poll(lost); e.Outcome != "" || e.Detail == "" {
			t.Errorf("a database that is out of reach gave %+v", e)
		}
		f.link.Down.Store(false)
		f.reconnect()
		if e, state := f.settled(lost), f.db.Query(shopState); e.Outcome != c.want || state != c.state {
			t.Errorf("got %+v, and the database holds %s", e, state)
		}
	}
}

func TestAServerThatCrashedIsNotBelieved(t *testing.T) {
	f := newFixture(t, shop, throughLink)
	f.link.Break(pgtest.LoseAnswer, nil)
	lost := f.send(`{"execute": "delete from orders"}`)
	f.db.Crash()
	if e := f.settled(lost); e.Outcome != events.Unknown || !strings.Contains(e.Detail, "restarted") {
		t.Errorf("got %+v", e)
	}
}
