package cluster

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/events/archive"
	"github.com/inturn-gateway/inturn/events/store"
)

var (
	keys = events.NewKeys()
	ids  events.IDSource
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func await(t testing.TB, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func record(lane string, position uint64, kind events.Kind) events.Record {
	now := time.Now()
	header := events.Header{ID: ids.Next(now), Time: now, Lane: lane, Position: position, Kind: kind, Ticket: 1}
	return must(keys.Seal(&events.Event{Header: header, Body: events.Body{Reason: strings.Repeat("x", 100)}}, events.Hash{}))
}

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
		listener := must(net.Listen("tcp", "127.0.0.1:0"))
		defer listener.Close()
		peers = append(peers, listener.Addr().String())
	}
	for i, address := range peers {
		members = append(members, &member{TB: t, terms: led, options: Options{
			Dir: t.TempDir(), Name: fmt.Sprint("n", i), Listen: address, Peers: peers, Keys: keys, Logger: slog.New(slog.DiscardHandler),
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
	node := must(Open(m.Context(), m.options))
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
	return slices.EqualFunc(got, want, func(a, b events.Record) bool { return bytes.Equal(a.Raw, b.Raw) })
}

// filesWith returns those that hold the end of a record's body.
func (m *member) filesWith(r events.Record) (paths []string) {
	_ = filepath.WalkDir(m.options.Dir, func(path string, _ fs.DirEntry, _ error) error {
		if data, _ := os.ReadFile(path); bytes.Contains(data, r.Raw[len(r.Raw)-64:len(r.Raw)-32]) {
			paths = append(paths, path)
		}
		return nil
	})
	return paths
}

// canDecrypt reports whether the key in the node's folder opens a message of the stream that holds a record.
func (m *member) canDecrypt(stream []*entry, r events.Record) bool {
	var kept progress
	check(m, json.Unmarshal(must(os.ReadFile(m.replica.memberPath())), &kept))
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
	mended := []events.Record{record("mended", 1, events.Accepted), record("mended", 3, events.Accepted), record("mended", 9, events.Recovered)}
	alone := must(store.Open(ctx, store.Options{Dir: founder.options.Dir}))
	checkpoint := record(events.ControlLane, 1, events.Checkpointed)
	for i, r := range slices.Concat(mended, []events.Record{checkpoint}) {
		check(t, alone.Archive().Append(&archive.Commit{Sequence: uint64(i + 1), Appends: [][]events.Record{{r}}}))
	}
	check(t, alone.Close())
	for _, m := range members {
		m.start()
	}
	term := <-terms
	lane := []events.Record{record("a", 1, events.Accepted), record("a", 2, events.Accepted)}
	check(t, term.Append(ctx, "a", 0, lane))
	for _, m := range members {
		await(t, m.options.Name+" has the log", func() bool {
			return m.holds(mended...) && m.holds(lane...) && m.status().Problem == "" || m.Node == term.node
		})
	}
	if settled := away.settled.Load(); settled == nil || *settled != checkpoint.ID {
		t.Errorf("a node stands by with its views at %v, and the log that it copied has a checkpoint at %v", settled, checkpoint.ID)
	}

	erased, before := lane[0], []*entry(nil)
	await(t, "the stream gives the body", func() bool {
		before, _ = term.node.stream.after(ctx, progress{})
		return away.canDecrypt(before, erased)
	})
	_ = away.stop()
	if away.filesWith(erased) == nil {
		t.Fatal("before the erasure, the body is in no file")
	}
	check(t, term.Erase(ctx, map[string][]events.Erasure{"a": {{Position: 1, By: 3}}}))
	lane[0] = erased.Erase(3)
	away.start()
	for _, m := range members {
		await(t, m.options.Name+" is rid of the body", func() bool {
			return m.holds(lane...) && m.filesWith(erased) == nil && !m.canDecrypt(before, erased)
		})
	}

	_ = damaged.stop()
	check(t, damaged.replica.join(damaged.replica.progress().membership, newStreamKey()))
	later := record("later", 1, events.Accepted)
	check(t, term.Append(ctx, "later", 0, []events.Record{later}))
	damaged.start()
	await(t, "a node whose key is damaged follows again", func() bool {
		return damaged.holds(later) && damaged.replica.progress().Key == term.node.replica.progress().Key
	})

	_ = damaged.stop()
	check(t, os.RemoveAll(filepath.Join(damaged.options.Dir, "archive", "catalog")))
	segment := archive.SegmentPath(filepath.Join(damaged.options.Dir, "archive"), 1)
	data := must(os.ReadFile(segment))
	data[bytes.Index(data, lane[1].Raw)+50] ^= 1
	check(t, os.WriteFile(segment, data, 0o600))
	damaged.start()
	await(t, "the damaged node has its lane back", func() bool { return damaged.holds(lane...) })

	// A node that has gone its own way is not overwritten.
	_ = away.stop()
	alone = must(store.Open(ctx, store.Options{Dir: away.options.Dir}))
	check(t, errors.Join(alone.Append(ctx, "a", 2, []events.Record{record("a", 3, events.Accepted)}), alone.Close()))
	check(t, term.Append(ctx, "a", 2, []events.Record{record("a", 3, events.Accepted)}))
	node := must(Open(ctx, away.options))
	defer node.Close()
	if _, err := node.Lead(ctx); !errors.Is(err, errForeign) {
		t.Errorf("a node with another history: got %v", err)
	}
}
