package page

import (
	"context"
	"iter"
	"net/http"
	"slices"

	"github.com/inturn-gateway/inturn/cmd/internal/httpio"
	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/gateway"
)

// update is one event of the page's feed.
type update struct {
	Snapshot bool        `json:"snapshot,omitzero"` // it replaces all that the page knows
	Used     bool        `json:"used,omitzero"`     // some lane has had a ticket
	Status   *statusView `json:"status,omitzero"`
	Lanes    []laneView  `json:"lanes"`
	Rows     []row       `json:"rows"`
}

type statusView struct {
	api.Status
	Pause     *api.Event `json:"pause,omitzero"`
	MayToggle bool       `json:"may_toggle,omitzero"` // this reviewer may pause the gateway, or end its pause
}

type laneView struct {
	api.Lane
	Pause *api.Event `json:"pause,omitzero"`
}

// subscriber turns the gateway's changes into one reviewer's updates.
type subscriber struct {
	*page
	who    gateway.Caller
	pauses map[string]*api.Event // of the paused lanes, so that each is read from the log once
}

// feed streams a snapshot and then each change, for as long as the sign-in lasts. The first changes
// may be older than the snapshot; those that follow bring the page back up to date.
func (p *page) feed(w http.ResponseWriter, r *http.Request) error {
	s := &subscriber{page: p, who: reviewer(r), pauses: map[string]*api.Event{}}
	return httpio.ServeEvents(w, r, func(ctx context.Context) (iter.Seq[*update], error) {
		changes, err := p.gw.Watch(ctx, s.who)
		if err != nil {
			return nil, err
		}
		first, err := s.snapshot(ctx)
		return func(yield func(*update) bool) {
			if !yield(first) {
				return
			}
			first = nil // it may be large, and the feed lasts all day
			for change := range changes {
				next, err := s.change(ctx, &change)
				if _, _, ended := p.currentSignIn(r); ended != nil || err != nil || !yield(next) {
					return
				}
			}
		}, err
	})
}

func (s *subscriber) snapshot(ctx context.Context) (*update, error) {
	ctx, done := gateway.Answering(ctx) // or the cards would count as unread for as long as the feed lasts
	defer done()
	status, err := s.status(ctx)
	if err != nil {
		return nil, err
	}
	active, err := s.gw.ActiveLanes(ctx, s.who)
	if err != nil {
		return nil, err
	}
	u := &update{Snapshot: true, Status: status}
	for _, lane := range active {
		if lane.Lane != events.ControlLane {
			u.Lanes = append(u.Lanes, laneView{lane, s.pause(ctx, lane.Lane, lane.Paused)})
		}
	}
	for page, more := (api.Page{Limit: api.MaxPageSize}), true; more; more = page.Cursor != "" {
		cards, err := s.gw.Cards(ctx, s.who, "", page)
		if err != nil {
			return nil, err
		}
		u.Rows, page.Cursor = s.appendRows(u.Rows, s.who, cards.Cards...), cards.Next
	}
	if len(u.Rows) == 0 {
		first, _ := s.gw.Lanes(ctx, s.who, api.Page{Limit: 2}) // without them the empty page only explains more
		u.Used = slices.ContainsFunc(first.Lanes, func(lane api.Lane) bool { return lane.LastTicket > 0 })
	}
	return u, nil
}

func (s *subscriber) change(ctx context.Context, c *api.Change) (*update, error) {
	if c.Lane.Lane == events.ControlLane {
		status, err := s.status(ctx)
		return &update{Status: status}, err
	}
	lane := laneView{c.Lane, s.pause(ctx, c.Lane.Lane, c.Lane.Paused)}
	return &update{Lanes: []laneView{lane}, Rows: s.appendRows(nil, s.who, c.Cards...)}, nil
}

func (s *subscriber) status(ctx context.Context) (*statusView, error) {
	delete(s.pauses, events.ControlLane) // the status is the present one, so a resumption may have gone unseen
	status, err := s.gw.Status(ctx, s.who)
	return &statusView{status, s.pause(ctx, events.ControlLane, status.Paused), s.gw.MayPause(s.who, events.ControlLane, !status.Paused)}, err
}

// pause returns the event that paused a lane. If that cannot be read, the page says only that it is paused.
func (s *subscriber) pause(ctx context.Context, lane string, paused bool) *api.Event {
	if !paused {
		delete(s.pauses, lane)
	} else if s.pauses[lane] == nil {
		s.pauses[lane], _ = s.gw.PausedBy(ctx, s.who, lane)
	}
	return s.pauses[lane]
}
