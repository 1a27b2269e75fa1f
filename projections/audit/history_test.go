package audit_test

import (
	"bytes"
	"context"
	"iter"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/projections/audit"
)

// history writes logs as a gateway would that has its keys and obeys no rule.
type history struct {
	keys    *events.Keys
	id      events.ID
	stored  storedLanes
	note    []byte
	heads   map[string]events.Head
	changed map[string]bool
	ids     *events.IDSource
}

var noon = time.Date(2027, 1, 2, 12, 0, 0, 0, time.UTC)

func newHistory() *history {
	h := &history{
		keys: events.NewKeys(), stored: storedLanes{}, ids: new(events.IDSource),
		heads: map[string]events.Head{}, changed: map[string]bool{},
	}
	h.id = h.ids.Next(noon)
	return h
}

// fork returns a history that goes its own way from here.
func (h *history) fork() *history {
	f := *h
	f.heads, f.changed, f.stored = maps.Clone(h.heads), maps.Clone(h.changed), storedLanes{}
	for lane, records := range h.stored {
		f.stored[lane] = slices.Clone(records)
	}
	return &f
}

// add appends an event, at the next position unless it names one.
func (h *history) add(lane string, e events.Event) {
	head, known := h.heads[lane]
	if !known {
		if head = events.Origin(h.id, lane); lane != events.ControlLane {
			h.add(events.ControlLane, events.Event{Header: events.Header{Kind: events.LaneRegistered, Public: []byte(lane)}})
		}
	}
	e.ID, e.Lane, e.Time, e.Position = h.ids.Next(noon), lane, noon, max(e.Position, head.Position+1)
	if e.Actor != "" && e.By.IsZero() {
		e.By = h.keys.ActorPseudonym(e.Actor)
	}
	record := must(h.keys.Seal(&e, head.Hash))
	h.stored[lane], h.heads[lane], h.changed[lane] = append(h.stored[lane], record.Raw), record.Head(), true
}

var call = events.Call{Target: "docs", Destination: "http://docs.example", Method: "POST", Path: "/write", Body: []byte(`{"value":"A"}`)}

// event returns the usual event of a kind for a ticket.
func (h *history) event(kind events.Kind, ticket uint64) events.Event {
	e := events.Event{Header: events.Header{Kind: kind, Ticket: ticket}}
	switch kind {
	case events.Accepted:
		e.Actor, e.Quorum, e.Request = "agent-a", 1, h.keys.RequestPseudonym(call.Fingerprint())
		e.Admission = &events.Admission{Call: call, Fingerprint: call.Fingerprint(), Policy: events.Policy{Approval: events.Ask, Quorum: 1}}
	case events.Approved, events.Rejected:
		e.Actor, e.Request = "reviewer", h.keys.RequestPseudonym(call.Fingerprint())
	case events.Dispatched:
		e.Attempt, e.Request = 1, h.keys.RequestPseudonym(call.Fingerprint())
	case events.Concluded:
		e.Attempt, e.Outcome, e.Result = 1, events.Succeeded, &events.Result{Status: 200, Body: []byte(`{"ok":true}`)}
	}
	return e
}

func (h *history) step(lane string, ticket uint64, kinds ...events.Kind) {
	for _, kind := range kinds {
		h.add(lane, h.event(kind, ticket))
	}
}

// succeed takes tickets from acceptance to success, in four events each.
func (h *history) succeed(lane string, first, last uint64) {
	for ticket := first; ticket <= last; ticket++ {
		h.step(lane, ticket, events.Accepted, events.Approved, events.Dispatched, events.Concluded)
	}
}

// rewind makes the lane's next record follow the one at a position.
func (h *history) rewind(lane string, position uint64) {
	record := must(events.ParseRecord(h.stored[lane][position-1]))
	h.heads[lane] = record.Head()
}

func (h *history) recoverLane(lane string, after, position, lastTicket uint64) {
	h.rewind(lane, after)
	h.add(lane, events.Event{
		Header: events.Header{Kind: events.Recovered, Link: after, Position: position, LastTicket: lastTicket},
		Body:   events.Body{Actor: "reviewer"},
	})
}

func (h *history) checkpoint() []byte {
	var heads []byte
	delete(h.changed, events.ControlLane)
	for _, lane := range slices.Sorted(maps.Keys(h.changed)) {
		heads = events.AppendHeads(heads, h.heads[lane])
	}
	clear(h.changed)
	h.add(events.ControlLane, events.Event{Header: events.Header{Kind: events.Checkpointed, Public: heads}})
	head := h.heads[events.ControlLane]
	h.note = h.keys.Sign(events.Checkpoint{Log: h.id, Position: head.Position, Hash: head.Hash})
	return h.note
}

func (h *history) about() audit.Export {
	return audit.Export{Log: h.id, Note: h.note, Signer: h.keys.Signer(), Tail: true}
}

func (h *history) export(t *testing.T, about audit.Export) []byte {
	t.Helper()
	var file bytes.Buffer
	if err := audit.WriteExport(t.Context(), &file, h.stored, about); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func readExport(t *testing.T, file []byte) audit.Source {
	t.Helper()
	source, err := audit.ReadExport(t.Context(), bytes.NewReader(file), int64(len(file)))
	if err != nil {
		t.Fatal(err)
	}
	return source
}

// storedLanes is the simplest events.Log: each lane's encoded records.
type storedLanes map[string][][]byte

func (s storedLanes) Head(_ context.Context, lane string) (events.Head, error) {
	for _, raw := range slices.Backward(s[lane]) {
		if record, err := events.ParseRecord(raw); err == nil {
			return events.Head{Lane: lane, Position: record.Position, ID: record.ID, Hash: record.Hash}, nil
		}
	}
	return events.Head{Lane: lane}, nil
}

func (s storedLanes) Lanes(context.Context, events.ID) ([]string, error) {
	return slices.Sorted(maps.Keys(s)), nil
}

func (s storedLanes) Scan(_, _ events.ID, _ int) iter.Seq[*events.Record] {
	return func(func(*events.Record) bool) {}
}

func (s storedLanes) Read(_ context.Context, lane string, from uint64) iter.Seq2[events.Record, error] {
	return func(yield func(events.Record, error) bool) {
		for i, raw := range s[lane] {
			record, err := events.ParseRecord(raw)
			if err != nil {
				err = &events.DamageError{Lane: lane, Position: uint64(i + 1), Cause: err}
			}
			if uint64(i+1) >= from && !yield(record, err) {
				return
			}
		}
	}
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}
