package audit_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/projections/audit"
)

func verify(t *testing.T, h *history, options audit.Options) *audit.Verdict {
	t.Helper()
	return must(audit.Verify(t.Context(), media["export"](t, h), options))
}

func topics(claims []audit.Claim) (names []string) {
	for _, claim := range claims {
		names = append(names, claim.Topic)
	}
	return names
}

func TestASoundLogSaysWhatIsUnproven(t *testing.T) {
	h := soundHistory()
	h.step(prod, 42, events.Accepted, events.Approved)
	for medium, open := range media {
		verdict := must(audit.Verify(t.Context(), open(t, h), audit.Options{}))
		same(t, medium+": proven", topics(verdict.Proven), []string{"chain", "order", "decision"})
		same(t, medium+": unproven", topics(verdict.Unproven), []string{"tail", "signer", "rollback", "bodies"})
		verdict.Proven, verdict.Unproven = nil, nil
		same(t, medium, *verdict, audit.Verdict{
			Sound: true, Log: h.id.String(), Signer: h.keys.Signer(), Lanes: 2, Tickets: 43, Events: 173,
			Checkpoint: &audit.Moment{Position: 3, Time: noon}, Tail: 2,
		})
	}
}

func TestWhatAnAuditorBringsProvesTheRest(t *testing.T) {
	h := soundHistory()
	kept := h.note
	h.keys = h.keys.Rotated()
	h.succeed(prod, 42, 43)
	h.checkpoint()
	verdict := verify(t, h, audit.Options{Signer: h.keys.Signer(), Checkpoints: [][]byte{kept}, Key: &h.keys.ReadingKey})
	same(t, "proven", topics(verdict.Proven), []string{"chain", "order", "decision", "tail", "signer", "rollback", "bodies"})
	same(t, "unproven", verdict.Unproven, nil)
}

func TestAnUnsignedCheckpointEventProvesNothing(t *testing.T) {
	h := soundHistory()
	old := h.note
	h.succeed(prod, 42, 42)
	h.checkpoint()
	h.note = old
	same(t, "tail", verify(t, h, audit.Options{}).Tail, 5)
}

func TestAWrongKeyIsNoVerdict(t *testing.T) {
	h := soundHistory()
	beforeRotation := h.keys
	h.keys = h.keys.Rotated()
	h.checkpoint()
	for _, keys := range []*events.Keys{events.NewKeys(), beforeRotation} {
		verdict, err := audit.Verify(t.Context(), media["export"](t, h), audit.Options{Key: &keys.ReadingKey})
		if !errors.Is(err, events.ErrWrongKey) {
			t.Errorf("got %+v, %v", verdict, err)
		}
	}
}

func TestRecoveriesShowInEveryVerdict(t *testing.T) {
	h := soundHistory()
	flip(h, prod, 161)
	h.recoverLane(prod, 160, 170, 45)
	h.succeed(prod, 46, 46)
	h.checkpoint()
	want := []audit.Recovery{{
		Lane: prod, After: 160, Position: 170, Time: noon,
		Damage: "the hash chain is broken: this record or the one before it was altered, dropped or moved",
	}}
	for medium, open := range media {
		verdict := must(audit.Verify(t.Context(), open(t, h), audit.Options{}))
		same(t, medium+": faults", verdict.Faults, nil)
		same(t, medium+": recoveries", verdict.Recoveries, want)
		same(t, medium+": unproven", topics(verdict.Unproven), []string{"signer", "rollback", "bodies", "recovery"})
	}
	delete(h.stored, "docs")
	same(t, "recoveries of a damaged log", verify(t, h, audit.Options{}).Recoveries, want)
}

func TestTheTailCountsEventsAndNotAGap(t *testing.T) {
	h := soundHistory()
	h.recoverLane(prod, 164, 200, 41)
	verdict := verify(t, h, audit.Options{})
	same(t, "faults", verdict.Faults, nil)
	same(t, "tail", verdict.Tail, 1)
}

func TestTheListOfFaultsIsBounded(t *testing.T) {
	h := newHistory()
	for i := range 130 {
		h.step(fmt.Sprint("lane-", i), 2, events.Accepted)
	}
	h.checkpoint()
	verdict := verify(t, h, audit.Options{})
	same(t, "listed and further faults", []int{len(verdict.Faults), verdict.MoreFaults}, []int{100, 30})
}

func TestLongRunsReportProgress(t *testing.T) {
	h := newHistory()
	for range 1 << 14 {
		h.add(control, events.Event{Header: events.Header{Kind: events.Configured}})
	}
	h.checkpoint()
	var reports []uint64
	verify(t, h, audit.Options{Progress: func(events uint64) { reports = append(reports, events) }})
	same(t, "reports", reports, []uint64{1 << 14})
}
