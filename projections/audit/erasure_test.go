package audit_test

import (
	"testing"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/projections/audit"
)

// recordErasure adds the erased event for the acceptance of a ticket that succeed made.
func (h *history) recordErasure(ticket uint64, actor string) (position uint64) {
	kept := []events.Kept{{Position: 4*ticket - 3}}
	h.add(prod, events.Event{
		Header: events.Header{Kind: events.Erased, Ticket: ticket, Public: events.AppendPositions(nil, kept)},
		Body:   events.Body{Actor: actor, Kept: kept},
	})
	return h.heads[prod].Position
}

func (h *history) removeBody(position, by uint64) {
	record := must(events.ParseRecord(h.stored[prod][position-1]))
	h.stored[prod][position-1] = record.Erase(by).Raw
}

func TestTheVerdictListsWhatWasErased(t *testing.T) {
	h := soundHistory()
	for i, actor := range []string{"alice", "", "", ""} {
		h.removeBody(uint64(4*i+1), h.recordErasure(uint64(i+1), actor))
	}
	h.checkpoint()
	want := []audit.Erasure{{Ref: prod + ":1", Tickets: 1, Time: noon, By: "alice"}, {Ref: prod + ":2", Tickets: 3, Time: noon, By: "retention"}}
	for medium, open := range media {
		verdict := must(audit.Verify(t.Context(), open(t, h), audit.Options{Key: &h.keys.ReadingKey}))
		same(t, medium+": faults", verdict.Faults, nil)
		same(t, medium+": erasures", verdict.Erasures, want)
	}
	same(t, "who erased, without the key", verify(t, h, audit.Options{}).Erasures[0].By, h.keys.ActorPseudonym("alice").String())
}

func TestAMissingBodyNeedsASignedErasedEvent(t *testing.T) {
	cases := map[string]struct {
		harm     func(h *history)
		position uint64
	}{
		"no event":         {func(h *history) { h.removeBody(1, 100) }, 1},
		"beyond the end":   {func(h *history) { h.removeBody(1, 999) }, 1},
		"another ticket's": {func(h *history) { h.removeBody(5, h.recordErasure(1, "alice")); h.checkpoint() }, 5},
		"another position": {func(h *history) { h.removeBody(4, h.recordErasure(1, "alice")); h.checkpoint() }, 4},
		"unsigned":         {func(h *history) { h.removeBody(1, h.recordErasure(1, "alice")) }, 165},
	}
	for name, c := range cases {
		h := soundHistory()
		c.harm(h)
		if faults := verify(t, h, audit.Options{}).Faults; len(faults) != 1 || faults[0].Position != c.position {
			t.Errorf("%s: got %+v, want a fault at position %d", name, faults, c.position)
		}
	}
}

func TestTicketNumbersJumpOnlyToTheFloorOfARestore(t *testing.T) {
	for floor, sound := range map[uint64]bool{1000: true, 999: false} {
		h := soundHistory()
		h.add(control, events.Event{Header: events.Header{Kind: events.Restored, LastTicket: floor}})
		for _, lane := range []string{prod, "new"} {
			accepted := h.event(events.Accepted, 1001)
			accepted.LastTicket = 1000
			h.add(lane, accepted)
		}
		h.checkpoint()
		same(t, "sound", verify(t, h, audit.Options{}).Sound, sound)
	}
}
