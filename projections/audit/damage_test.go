package audit_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/projections/audit"
)

const (
	prod    = "release-prod"
	control = events.ControlLane
)

// soundHistory has 41 tickets at positions 1 to 164 of release-prod, and one in docs. The control
// lane holds the two registrations and a checkpoint.
func soundHistory() *history {
	h := newHistory()
	h.succeed(prod, 1, 41)
	h.succeed("docs", 1, 1)
	h.checkpoint()
	return h
}

func flip(h *history, lane string, position int) {
	raw := slices.Clone(h.stored[lane][position-1])
	raw[len(raw)-40] ^= 1 // in the sealed body
	h.stored[lane][position-1] = raw
}

// signed returns harm that is correctly chained and then signed.
func signed(write func(*history)) func(*history, *audit.Options) {
	return func(h *history, _ *audit.Options) {
		write(h)
		h.checkpoint()
	}
}

// misstated returns a signed acceptance of ticket 42, with a change, for an auditor with the key.
func misstated(change func(*events.Event)) func(*history, *audit.Options) {
	return func(h *history, o *audit.Options) {
		e := h.event(events.Accepted, 42)
		change(&e)
		h.add(prod, e)
		h.checkpoint()
		o.Key = &h.keys.ReadingKey
	}
}

func fault(lane string, position uint64, promise lanes.Promise, detail string) audit.Fault {
	return audit.Fault{Lane: lane, Position: position, Promise: promise, Detail: detail}
}

// damagedLogs holds harm to soundHistory and the one fault that it gives, with part of its detail.
var damagedLogs = map[string]struct {
	harm func(*history, *audit.Options)
	want audit.Fault
}{
	"a flipped bit": {
		func(h *history, _ *audit.Options) { flip(h, prod, 7) },
		fault(prod, 7, lanes.WholeLog, "chain is broken"),
	},
	"a flipped bit in the control lane": {
		func(h *history, _ *audit.Options) { flip(h, control, 2) },
		fault(control, 2, lanes.WholeLog, "chain is broken"),
	},
	"a dropped record": {
		func(h *history, _ *audit.Options) { h.stored[prod] = slices.Delete(h.stored[prod], 6, 7) },
		fault(prod, 7, lanes.WholeLog, ""),
	},
	"a repeated record": {
		func(h *history, _ *audit.Options) {
			h.stored[prod] = slices.Insert(h.stored[prod], 7, h.stored[prod][6])
		},
		fault(prod, 8, lanes.WholeLog, "position 7 follows position 7"),
	},
	"swapped records": {
		func(h *history, _ *audit.Options) { slices.Reverse(h.stored[prod][6:8]) },
		fault(prod, 7, lanes.WholeLog, ""),
	},
	"a cut tail": {
		func(h *history, _ *audit.Options) { h.stored[prod] = h.stored[prod][:161] },
		fault(prod, 162, lanes.WholeLog, "the lane is cut"),
	},
	"a cut control lane": {
		func(h *history, _ *audit.Options) { h.stored[control] = h.stored[control][:2] },
		fault(control, 3, audit.SignedLog, "the log was cut"),
	},
	"a missing lane": {
		func(h *history, _ *audit.Options) { delete(h.stored, "docs") },
		fault("docs", 1, lanes.WholeLog, "the lane is missing"),
	},
	"a missing control lane": {
		func(h *history, _ *audit.Options) { delete(h.stored, control) },
		fault(control, 1, audit.SignedLog, "the lane ends at 0"),
	},
	"a deleted checkpoint": {
		func(h *history, _ *audit.Options) { h.note = nil },
		fault("", 0, audit.SignedLog, "checkpoint is missing"),
	},
	"an unregistered lane": {
		signed(func(h *history) {
			h.heads["hidden"] = events.Origin(h.id, "hidden")
			h.succeed("hidden", 1, 1)
			clear(h.changed)
		}),
		fault("hidden", 1, lanes.WholeLog, "never registered"),
	},
	"an old copy": {
		func(h *history, o *audit.Options) { o.Checkpoints = [][]byte{h.fork().checkpoint()} },
		fault(control, 4, audit.SignedLog, "an older copy"),
	},
	"an old copy that was continued": {
		func(h *history, o *audit.Options) {
			o.Checkpoints = [][]byte{h.fork().checkpoint()}
			h.checkpoint()
		},
		fault(control, 4, audit.SignedLog, "rolled back and continued"),
	},
	"a lane rewritten and signed again": {
		signed(func(h *history) {
			h.rewind("docs", 1)
			h.stored["docs"] = h.stored["docs"][:1]
			h.step("docs", 1, events.Rejected)
			h.succeed("docs", 2, 2)
		}),
		fault("docs", 4, audit.SignedLog, "rewritten"),
	},
	"a wrong signer": {
		func(_ *history, o *audit.Options) { o.Signer = events.NewKeys().Signer() },
		fault("", 0, audit.SignedLog, "the log's signer is"),
	},
	"a checkpoint signed with another key": {
		func(h *history, _ *audit.Options) {
			h.note = events.NewKeys().Sign(must(events.OpenCheckpoint(h.note, h.keys.Signer())))
		},
		fault("", 0, audit.SignedLog, "not signed by"),
	},
	"another log of the same signer": {
		func(h *history, o *audit.Options) {
			o.Checkpoints = [][]byte{h.keys.Sign(events.Checkpoint{Position: 3})}
		},
		fault("", 0, audit.SignedLog, "your checkpoint is of log"),
	},
	"a cut behind an unsigned recovery": {
		func(h *history, _ *audit.Options) {
			h.stored[prod] = h.stored[prod][:160]
			h.recoverLane(prod, 160, 165, 41)
		},
		fault(prod, 165, audit.SignedLog, "no signed checkpoint covers it"),
	},
	"43 dispatched before 42": {
		signed(func(h *history) {
			h.step(prod, 42, events.Accepted)
			h.step(prod, 43, events.Accepted, events.Approved, events.Dispatched, events.Concluded)
			h.step(prod, 42, events.Approved, events.Dispatched, events.Concluded)
		}),
		fault(prod, 168, lanes.NoOvertaking, "ticket 43 was dispatched while ticket 42 was pending"),
	},
	"two in flight": {
		signed(func(h *history) {
			h.step(prod, 42, events.Accepted, events.Approved, events.Dispatched)
			h.step(prod, 43, events.Accepted, events.Approved, events.Dispatched)
		}),
		fault(prod, 170, lanes.NoOvertaking, "while ticket 42 was dispatched"),
	},
	"a skipped ticket": {
		signed(func(h *history) { h.step(prod, 43, events.Accepted) }),
		fault(prod, 165, lanes.TicketFirst, "43 was accepted after ticket 41"),
	},
	"a dispatch without approval": {
		signed(func(h *history) { h.step(prod, 42, events.Accepted, events.Dispatched) }),
		fault(prod, 166, lanes.SameRequest, "before it was approved"),
	},
	"two decisions": {
		signed(func(h *history) { h.step(prod, 42, events.Accepted, events.Approved, events.Rejected) }),
		fault(prod, 167, lanes.OneDecision, "rejected when it was approved"),
	},
	"a short quorum": {
		signed(func(h *history) {
			e := h.event(events.Accepted, 42)
			e.Quorum = 2
			h.add(prod, e)
			h.step(prod, 42, events.Approved)
		}),
		fault(prod, 166, lanes.FullQuorum, "1 of 2 votes"),
	},
	"another request sent": {
		signed(func(h *history) {
			h.step(prod, 42, events.Accepted, events.Approved)
			e := h.event(events.Dispatched, 42)
			e.Request = h.keys.RequestPseudonym("another")
			h.add(prod, e)
		}),
		fault(prod, 167, lanes.SameRequest, "another request"),
	},
	"a call past an unknown": {
		signed(func(h *history) {
			h.step(prod, 42, events.Accepted, events.Approved, events.Dispatched)
			h.add(prod, events.Event{Header: events.Header{Kind: events.Concluded, Ticket: 42, Attempt: 1, Outcome: events.Unknown}})
			h.succeed(prod, 43, 43)
		}),
		fault(prod, 171, lanes.NoGuessing, "before the unknown ticket 42"),
	},
	"a header that names another actor": {
		misstated(func(e *events.Event) { e.By = events.Pseudonym{1} }),
		fault(prod, 165, audit.HonestHeader, "who acted"),
	},
	"a body with another call": {
		misstated(func(e *events.Event) { e.Admission.Call.Path = "/delete" }),
		fault(prod, 165, audit.HonestHeader, "the request"),
	},
	"a header that lowers the quorum": {
		misstated(func(e *events.Event) { e.Admission.Policy.Quorum = 2 }),
		fault(prod, 165, audit.HonestHeader, "the quorum"),
	},
	"a header that allows repeats": {
		misstated(func(e *events.Event) { e.Idempotent = true }),
		fault(prod, 165, audit.HonestHeader, "may be repeated"),
	},
	"a body sealed with a stranger's key": {
		func(h *history, o *audit.Options) {
			own, e := h.keys, h.event(events.Accepted, 42)
			h.keys, o.Key = events.NewKeys(), &own.ReadingKey
			h.add(prod, e)
			h.keys = own
		},
		fault(prod, 165, audit.HonestHeader, "does not open"),
	},
}

func TestDamagedLogs(t *testing.T) {
	sound := soundHistory()
	for name, c := range damagedLogs {
		h, options := sound.fork(), audit.Options{}
		c.harm(h, &options)
		for medium, open := range media {
			t.Run(name+"/"+medium, func(t *testing.T) {
				t.Parallel()
				verdict := must(audit.Verify(t.Context(), open(t, h), options))
				for i := range verdict.Faults {
					if strings.Contains(verdict.Faults[i].Detail, c.want.Detail) {
						verdict.Faults[i].Detail = c.want.Detail
					}
				}
				same(t, "faults", verdict.Faults, []audit.Fault{c.want})
				same(t, "sound", verdict.Sound, false)
				same(t, "proven", verdict.Proven, nil)
			})
		}
	}
}
