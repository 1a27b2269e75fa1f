package gateway

import (
	"fmt"
	"sync"
	"time"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/projections/index"
)

// commitBytes is the size past which a commit takes no further order.
const commitBytes = 2 << 20

// draft is a commit in the making: a copy of a lane with the events decided so far.
type draft struct {
	runner *runner
	regime *regime
	now    time.Time

	after uint64 // the stored position that the commit follows
	lane  *lanes.Lane
	head  events.Head

	steps   []index.Step
	records []events.Record
	size    int
	slots   map[uint64]flow // by ticket, those held for its dispatches
	judged  bool            // every unsent ticket has been judged under the regime
	fault   error           // the rules refused what they had decided; nothing may be stored
}

// do decides a command and adds its events.
func (d *draft) do(c lanes.Command) error {
	decided, err := lanes.Decide(d.lane, c, d.now)
	if err != nil {
		return err
	}
	for _, e := range decided {
		if err := d.add(e); err != nil {
			d.fault = fmt.Errorf("lane %s: %w", e.Lane, err)
			return d.fault
		}
	}
	return nil
}

func (d *draft) add(e *events.Event) error {
	g := d.runner.g
	e.ID, e.Epoch = g.ids.Next(d.now), g.epoch
	record, err := g.parts.Keys.Seal(e, d.head.Hash)
	if err != nil {
		return err
	}
	about, err := d.lane.Apply(e)
	if err != nil {
		return err
	}
	d.steps, d.records = append(d.steps, index.Step{Event: e, About: about}), append(d.records, record)
	d.head, d.size = record.Head(), d.size+len(record.Raw)
	return nil
}

// offer is do for the gateway's own commands, whose refusal only means that there is nothing to do.
func (d *draft) offer(c lanes.Command) { _ = d.do(c) }

// takeSlot holds a slot for a ticket's next attempt, or queues the lane for one.
func (d *draft) takeSlot(t *lanes.Ticket) bool {
	if !d.runner.g.slots.take(flowOf(t), d.lane.Name) {
		return false
	}
	if d.slots == nil {
		d.slots = map[uint64]flow{}
	}
	d.slots[t.Number] = flowOf(t)
	return true
}

// passSlot hands a ticket's slot to its send, which must call release.
func (d *draft) passSlot(t *lanes.Ticket) (release func()) {
	slots := d.runner.g.slots
	if _, held := d.slots[t.Number]; !held { // the commit was in doubt, and gave its slots back
		slots.force(flowOf(t))
	}
	delete(d.slots, t.Number)
	return sync.OnceFunc(func() { slots.release(flowOf(t)) })
}

// releaseSlots gives back those that no send has taken.
func (d *draft) releaseSlots() {
	for _, f := range d.slots {
		d.runner.g.slots.release(f)
	}
	d.slots = nil
}

func (d *draft) full() bool { return d.size >= commitBytes }

// judge withdraws the tickets and grants that the regime objects to, as far as the draft has room.
func (d *draft) judge() {
	for t := range d.lane.Copy().Tickets(0) {
		if d.full() {
			return
		}
		if t.State != lanes.Unknown && t.Phase == lanes.Idle {
			d.withdrawIfForbidden(t)
		}
	}
	d.offer(lanes.EndGrants{By: gatewayActor, Reason: "its agent or session was revoked", Where: d.regime.voids})
	d.offer(lanes.EndGrants{By: gatewayActor, Reason: "a reviewer who gave it was revoked or lost the role review", Where: d.regime.disowns})
	d.judged = true
}

func (d *draft) withdrawIfForbidden(t *lanes.Ticket) bool {
	why := d.regime.objection(t)
	if why != "" {
		d.offer(lanes.Withdraw{Ticket: t.Number, Reason: why})
	}
	return why != ""
}
