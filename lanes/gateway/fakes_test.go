package gateway_test

import (
	"context"
	"errors"
	"iter"
	"maps"
	"slices"
	"sync"

	"github.com/inturn-gateway/inturn/channels"
	"github.com/inturn-gateway/inturn/events"
)

// fault is what befalls the next append to a lane of tickets.
type fault int

const (
	noFault      fault = iota
	refused            // not stored, and said so
	answerLost         // stored, but reported as failed
	doubtLingers       // stored, reported as failed, and the head cannot be read at first
	crashBefore        // the process dies before it is stored
	crashAfter         // the process dies after it is stored
)

var errInjected = errors.New("injected fault")

// memoryLog is a store that outlives its gateway and fails on request.
type memoryLog struct {
	mu        sync.Mutex
	lanes     map[string][]events.Record
	note      []byte
	signer    string
	next      fault
	blindOnce bool
	dead      bool
}

// arm sets the next fault and returns the one that was still waiting.
func (m *memoryLog) arm(f fault) (unfired fault) {
	m.mu.Lock()
	defer m.mu.Unlock()
	unfired, m.next = m.next, f
	return unfired
}

func (m *memoryLog) setDead(dead bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.dead = dead
}

func (m *memoryLog) Append(_ context.Context, lane string, after uint64, records []events.Record) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.dead || m.head(lane).Position != after {
		return errInjected
	}
	f := noFault
	if lane != events.ControlLane {
		f, m.next = m.next, noFault
	}
	if f != refused && f != crashBefore {
		m.lanes[lane] = append(m.lanes[lane], records...)
	}
	if f == noFault {
		return nil
	}
	m.blindOnce, m.dead = f == doubtLingers, f == crashBefore || f == crashAfter
	return errInjected
}

func (m *memoryLog) head(lane string) events.Head {
	if records := m.lanes[lane]; len(records) > 0 {
		return records[len(records)-1].Head()
	}
	return events.Head{Lane: lane}
}

func (m *memoryLog) Head(_ context.Context, lane string) (events.Head, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.dead || m.blindOnce {
		m.blindOnce = false
		return events.Head{}, errInjected
	}
	return m.head(lane), nil
}

func (m *memoryLog) Lanes(context.Context, events.ID) ([]string, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Sorted(maps.Keys(m.lanes)), nil
}

func (m *memoryLog) Scan(_, _ events.ID, _ int) iter.Seq[*events.Record] {
	return func(func(*events.Record) bool) {}
}

func (m *memoryLog) Read(_ context.Context, lane string, from uint64) iter.Seq2[events.Record, error] {
	m.mu.Lock()
	records := m.lanes[lane]
	m.mu.Unlock()
	return func(yield func(events.Record, error) bool) {
		for i := range records {
			if records[i].Position >= from && !yield(records[i], nil) {
				return
			}
		}
	}
}

func (m *memoryLog) Erase(_ context.Context, bodies map[string][]events.Erasure) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.dead {
		return errors.New("the disk is away")
	}
	for lane, erasures := range bodies {
		records := slices.Clone(m.lanes[lane])
		for _, e := range erasures {
			records[e.Position-1] = records[e.Position-1].Erase(e.By)
		}
		m.lanes[lane] = records
	}
	return nil
}

func (m *memoryLog) Health() error    { return nil }
func (m *memoryLog) LogID() events.ID { return events.ID{1} }

func (m *memoryLog) SaveCheckpoint(note []byte, signer string) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.dead {
		return errInjected
	}
	m.note, m.signer = note, signer
	return nil
}

func (m *memoryLog) LoadCheckpoint() ([]byte, string, error) { return m.note, m.signer, nil }

// arrival is one attempt as a target sees it.
type arrival struct {
	Ticket  uint64
	Attempt int
}

// heldTargets are channels whose calls stay in flight until the test answers them.
type heldTargets struct {
	mu       sync.Mutex
	arrivals map[string][]arrival
	answers  map[string]chan events.Evidence         // by lane, for its latest call
	probe    func(channels.Dispatch) events.Evidence // answers the reads of previews and checks
}

func (h *heldTargets) Send(ctx context.Context, d channels.Dispatch) events.Evidence {
	if d.Probe {
		return h.probe(d)
	}
	answer := make(chan events.Evidence, 1)
	h.mu.Lock()
	h.arrivals[d.Lane], h.answers[d.Lane] = append(h.arrivals[d.Lane], arrival{d.Ticket, d.Attempt}), answer
	h.mu.Unlock()
	select {
	case evidence := <-answer:
		return evidence
	case <-ctx.Done():
		return events.Evidence{Outcome: events.Unknown}
	}
}

func (*heldTargets) ToolLister(string) channels.ToolLister { return nil }

func (h *heldTargets) Poll(context.Context, channels.Dispatch, string) events.Evidence {
	return events.Evidence{}
}

func (h *heldTargets) Close() {}

func (h *heldTargets) answer(lane string, evidence events.Evidence) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.answers[lane] <- evidence
}

func (h *heldTargets) arrived(lane string) []arrival {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clone(h.arrivals[lane])
}
