package cluster

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/events/archive"
	"github.com/inturn-gateway/inturn/events/internal/logtest"
	"github.com/inturn-gateway/inturn/events/store"
)

// member is a node in this process.
type member struct {
	testing.TB
	options Options
	terms   chan<- *Term
	*Node
	settled atomic.Pointer[events.ID] // what Settled was last called with
	stop    func() error              // returns why it could not follow, if it could not
}

func newMembers(t testing.TB) (members []*member, terms <-chan *Term) {
	led := make(chan *Term, 3)
	var peers []string
	for range 3 {
		listener := logtest.Must(net.Listen("tcp", "127.0.0.1:0"))
		defer listener.Close()
		peers = append(peers, listener.Addr().String())
	}
	for i, address := range peers {
		members = append(members, &member{TB: t, terms: led, options: Options{
			Dir: t.TempDir(), Name: fmt.Sprint("n", i), Listen: address, Peers: peers, Keys: logtest.Keys, Logger: slog.New(slog.DiscardHandler),
			Handler: func(FrontEnd) func(net.Conn) { return nil },
		}})
	}
	return members, led
}

func (m *member) start() {
	m.options.Settled = func(_ context.Context, _ *store.Store, through events.ID) error {
		m.settled.Store(&through)
		return nil
	}
	node := logtest.Must(Open(m.Context(), m.options))
	ctx, cancel := context.WithCancel(context.Background())
	var err error
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		var term *Term
		if term, err = node.Lead(ctx); err == nil {
			m.terms <- term
			<-ctx.Done()
			term.Close()
		}
	}()
	stopped := false
	m.Node, m.stop = node, func() error {
		cancel()
		if <-ended; !stopped {
			stopped, err = true, errors.Join(err, node.Close())
		}
		return err
	}
	stop := m.stop
	m.Cleanup(func() { _ = stop() })
}

// holds reports whether the node's log has exactly these records in their lane.
func (m *member) holds(want ...events.Record) bool {
	var got []events.Record
	if log := m.replica.log.Load(); log != nil {
		for record, err := range log.Read(m.Context(), want[0].Lane, 0) {
			if err == nil {
				got = append(got, record)
			}
		}
	}
	return logtest.SameRecords(got, want)
}

// canDecrypt reports whether the key in the node's folder opens a message of the stream that holds a record.
func (m *member) canDecrypt(stream []*entry, r events.Record) bool {
	var kept progress
	logtest.Check(m, json.Unmarshal(logtest.Must(os.ReadFile(m.replica.memberPath())), &kept))
	return slices.ContainsFunc(stream, func(e *entry) bool {
		c, err := e.open(kept.Key)
		return err == nil && bytes.Contains(c.AppendTo(nil), r.Raw)
	})
}

// One story, because a cluster takes seconds to form.
func TestEveryNodeGetsTheLogItsErasuresAndItsRepairs(t *testing.T) {
	ctx := t.Context()
	members, terms := newMembers(t)
	founder, away, damaged := members[0], members[1], members[2]

	// The log has a lane that lost a record and was recovered.
	mended := []events.Record{logtest.Record("mended", 1, events.Accepted, 100), logtest.Record("mended", 3, events.Accepted, 100), logtest.Record("mended", 9, events.Recovered, 100)}
	alone := logtest.Must(store.Open(ctx, store.Options{Dir: founder.options.Dir}))
	checkpoint := logtest.Record(events.ControlLane, 1, events.Checkpointed, 100)
	for i, r := range slices.Concat(mended, []events.Record{checkpoint}) {
		logtest.Check(t, alone.Archive().Append(&archive.Commit{Sequence: uint64(i + 1), Appends: [][]events.Record{{r}}}))
	}
	logtest.Check(t, alone.Close())
	for _, m := range members {
		m.start()
	}
	term := <-terms
	lane := []events.Record{logtest.Record("a", 1, events.Accepted, 100), logtest.Record("a", 2, events.Accepted, 100)}
	logtest.Check(t, term.Append(ctx, "a", 0, lane))
	for _, m := range members {
		logtest.Await(t, m.options.Name+" has the log", func() bool {
			return m.holds(mended...) && m.holds(lane...) && m.status().Problem == "" || m.Node == term.node
		})
	}
	if settled := away.settled.Load(); settled == nil || *settled != checkpoint.ID {
		t.Errorf("a node stands by with its views at %v, and the log that it copied has a checkpoint at %v", settled, checkpoint.ID)
	}

	erased, before := lane[0], []*entry(nil)
	logtest.Await(t, "the stream gives the body", func() bool {
		before, _ = term.node.stream.after(ctx, progress{})
		return away.canDecrypt(before, erased)
	})
	_ = away.stop()
	if len(logtest.Holders(away.options.Dir, logtest.BodyOf(erased))) == 0 {
		t.Fatal("before the erasure, the body is in no file")
	}
	logtest.Check(t, term.Erase(ctx, map[string][]events.Erasure{"a": {{Position: 1, By: 3}}}))
	lane[0] = erased.Erase(3)
	away.start()
	for _, m := range members {
		logtest.Await(t, m.options.Name+" is rid of the body", func() bool {
			return m.holds(lane...) && len(logtest.Holders(m.options.Dir, logtest.BodyOf(erased))) == 0 && !m.canDecrypt(before, erased)
		})
	}

	_ = damaged.stop()
	logtest.Check(t, damaged.replica.join(damaged.replica.progress().membership, newStreamKey()))
	later := logtest.Record("later", 1, events.Accepted, 100)
	logtest.Check(t, term.Append(ctx, "later", 0, []events.Record{later}))
	damaged.start()
	logtest.Await(t, "a node whose key is damaged follows again", func() bool {
		return damaged.holds(later) && damaged.replica.progress().Key == term.node.replica.progress().Key
	})

	_ = damaged.stop()
	logtest.Check(t, os.RemoveAll(filepath.Join(damaged.options.Dir, "archive", "catalog")))
	segment := archive.SegmentPath(filepath.Join(damaged.options.Dir, "archive"), 1)
	data := logtest.Must(os.ReadFile(segment))
	data[bytes.Index(data, lane[1].Raw)+50] ^= 1
	logtest.Check(t, os.WriteFile(segment, data, 0o600))
	damaged.start()
	logtest.Await(t, "the damaged node has its lane back", func() bool { return damaged.holds(lane...) })

	// A node that has gone its own way is not overwritten.
	_ = away.stop()
	alone = logtest.Must(store.Open(ctx, store.Options{Dir: away.options.Dir}))
	logtest.Check(t, errors.Join(alone.Append(ctx, "a", 2, []events.Record{logtest.Record("a", 3, events.Accepted, 100)}), alone.Close()))
	logtest.Check(t, term.Append(ctx, "a", 2, []events.Record{logtest.Record("a", 3, events.Accepted, 100)}))
	node := logtest.Must(Open(ctx, away.options))
	defer node.Close()
	if _, err := node.Lead(ctx); !errors.Is(err, errForeign) {
		t.Errorf("a node with another history: got %v", err)
	}
}
