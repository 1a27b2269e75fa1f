package index

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/access"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/projections"
)

// ErrDisagrees reports a lane that is not as it was when it was indexed.
var ErrDisagrees = errors.New("the log is not as it was when it was indexed")

func (x *Index) row(lane string) *laneRow {
	if row := decode[laneRow](x.get(lanesBucket, []byte(lane))); row != nil {
		return row
	}
	return &laneRow{Meta: lanes.Meta{Name: lane}, Hash: events.Origin(x.logID, lane).Hash}
}

// Meta returns a lane's state without its open tickets.
func (x *Index) Meta(lane string) lanes.Meta { return x.row(lane).Meta }

// Head returns the last record of a lane that is written in the index.
func (x *Index) Head(lane string) events.Head { return x.row(lane).head() }

// Damage returns the fault that stopped a lane from being indexed further, or nil.
func (x *Index) Damage(lane string) *Damage { return decode[Damage](x.get(damageBucket, []byte(lane))) }

// Active returns the lanes that have open tickets or grants, or are paused or damaged.
func (x *Index) Active() []string { return x.names(activeBucket, damageBucket) }

// Backlogs returns that of each active lane which has one and is not damaged.
func (x *Index) Backlogs() map[string]projections.Backlog {
	return view(x, func(tx reader) map[string]projections.Backlog {
		found := map[string]projections.Backlog{}
		for lane, encoded := range tx.within(activeBucket, nil, nil) {
			var backlog projections.Backlog
			if _, err := binary.Decode(encoded, binary.BigEndian, &backlog); err == nil {
				found[string(lane)] = backlog
			}
		}
		for lane := range tx.within(damageBucket, nil, nil) {
			delete(found, string(lane))
		}
		return found
	})
}

// Restore returns a lane's state and head. With a *DamageError the state lacks the open tickets
// that could not be read.
func (x *Index) Restore(ctx context.Context, lane string) (*lanes.Lane, events.Head, error) {
	row := x.row(lane)
	var open []*lanes.Ticket
	var damage error
	for _, number := range x.numbers(openBucket, lanePrefix(lane)) {
		switch t, err := x.Ticket(ctx, api.Ref{Lane: lane, Ticket: number}); {
		case events.IgnoreDamage(err) != nil:
			return nil, events.Head{}, err
		case err != nil:
			damage = err
		case t != nil:
			open = append(open, t)
		}
	}
	l := lanes.Restore(row.Meta, open)
	if damage == nil && l.Len() != row.View.Open {
		damage = &events.DamageError{Lane: lane, Position: row.Meta.Position, Cause: ErrDisagrees}
	}
	return l, row.head(), damage
}

// Ticket rebuilds a ticket from its events. It gives nil for one that is not written in the index, or
// that a recovery gave up.
func (x *Index) Ticket(ctx context.Context, ref api.Ref) (*lanes.Ticket, error) {
	history, err := x.Events(ctx, ref)
	if err != nil {
		return nil, err
	}
	return lanes.Fold(history), nil
}

// Events returns the events that made a ticket what it is.
func (x *Index) Events(ctx context.Context, ref api.Ref) ([]*events.Event, error) {
	return x.history(ctx, ref.Lane, decodeTicket(x.get(ticketsBucket, numbered(ref.Lane, ref.Ticket))).positions)
}

// Settings rebuilds the control lane's settings. With a *DamageError some are missing.
func (x *Index) Settings(ctx context.Context) (settings projections.Settings, _ error) {
	history, err := x.events(ctx, events.ControlLane, x.numbers(settingsBucket, nil))
	for _, e := range history {
		settings = settings.After(e)
	}
	return settings, err
}

// CheckTail checks that the log holds, chained, the last records of a lane that the index knows.
func (x *Index) CheckTail(ctx context.Context, lane string, records uint64) error {
	head := x.Head(lane)
	if head.Position == 0 {
		return nil
	}
	from := head.Position - min(records, head.Position-1)
	for _, g := range x.gaps(lane) {
		from = max(from, g.until)
	}
	last := events.Origin(x.logID, lane)
	last.Position = from - 1
	cause := fmt.Errorf("the lane is cut short: it had reached position %d", head.Position)
	for record, err := range x.log.Read(ctx, lane, from) {
		if err != nil {
			return err
		}
		anchor := from > 1 && record.Position == from // its predecessor was not read
		if record.Position != last.Position+1 || !anchor && !record.Follows(last.Hash) {
			cause = projections.ErrBrokenChain
			break
		}
		if record.Position == head.Position {
			if record.Hash == head.Hash {
				return nil
			}
			cause = errors.New("the lane's history is not the one that was recorded")
			break
		}
		last = record.Head()
	}
	return &events.DamageError{Lane: lane, Position: last.Position + 1, Cause: cause}
}

// Lanes returns a page of a view's lanes. The control lane is among them only if it is damaged.
func (x *Index) Lanes(v access.View, page api.Page) api.Lanes {
	return view(x, func(tx reader) api.Lanes {
		list := api.Lanes{Lanes: []api.Lane{}}
		for name, encoded := range lanesIn(tx, v, string(lanePrefix(page.Cursor))) {
			row, damage := decode[laneRow](encoded), decode[Damage](tx.get(damageBucket, []byte(name)))
			if row == nil || damage == nil && name == events.ControlLane {
				continue
			}
			if len(list.Lanes) == page.Size() {
				list.Next = list.Lanes[len(list.Lanes)-1].Lane
				break
			}
			if damage != nil {
				row.View.Damage = damage.Detail
			}
			list.Lanes = append(list.Lanes, row.View)
		}
		return list
	})
}

// Cards returns a page of the open tickets of one lane or, given "", of all.
func (x *Index) Cards(ctx context.Context, v access.View, lane string, page api.Page) (api.Cards, error) {
	var active []*lanes.Lane
	for _, name := range x.Active() {
		if lane != "" && name != lane {
			continue
		}
		l, _, err := x.Restore(ctx, name)
		if events.IgnoreDamage(err) != nil {
			return api.Cards{}, err
		}
		active = append(active, l)
	}
	stopped := x.Meta(events.ControlLane).Paused
	return projections.Cards(v, slices.Values(active), page, func(l *lanes.Lane, t *lanes.Ticket) api.Ticket { return projections.Card(v, l, t, stopped) })
}
