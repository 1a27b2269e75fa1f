package auditor

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/oklog/ulid/v2"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/access"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/projections/index"
)

// Views is a gateway's views as they stood at one event. They come from the code that serves the
// live ones, on an index of their own in a temporary folder.
type Views struct {
	index *index.Index
	dir   string
	lanes []string // those of an export that leaves others out
}

// Replay rebuilds the views from the log. Without a key the views hold what headers say.
func (l *Log) Replay(ctx context.Context, key *events.ReadingKey, options index.CatchUpOptions) (*Views, error) {
	dir, err := os.MkdirTemp("", "inturn-replay-")
	if err != nil {
		return nil, err
	}
	v := &Views{dir: dir, lanes: l.Lanes}
	if v.index, err = index.Open(dir, l.Records, l.Log, key); err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	if err := v.index.CatchUp(ctx, options); err != nil {
		return nil, errors.Join(err, v.Close())
	}
	return v, nil
}

// Close removes the temporary index.
func (v *Views) Close() error {
	v.index.Close()
	return os.RemoveAll(v.dir)
}

// At returns the id of the last event that the views take in.
func (v *Views) At() events.ID { return v.index.Through() }

// Cards returns a page of open tickets, and the cursor of the next.
func (v *Views) Cards(ctx context.Context, page api.Page) ([]api.Ticket, string, error) {
	list, err := v.index.Cards(ctx, access.Everything(), "", page)
	return list.Cards, list.Next, err
}

// Lanes returns a page of lanes, and the cursor of the next.
func (v *Views) Lanes(_ context.Context, page api.Page) ([]api.Lane, string, error) {
	list := v.index.Lanes(access.Everything(), page)
	leftOut := func(l api.Lane) bool { return len(v.lanes) > 0 && !slices.Contains(v.lanes, l.Lane) }
	return slices.DeleteFunc(list.Lanes, leftOut), list.Next, nil
}

// Sessions returns a page of sessions, and the cursor of the next.
func (v *Views) Sessions(ctx context.Context, page api.Page) ([]api.Session, string, error) {
	list, err := v.index.Sessions(ctx, access.Everything(), page)
	return list.Sessions, list.Next, err
}

// Activity returns a page of events, and the cursor of the next.
func (v *Views) Activity(ctx context.Context, page api.Page) ([]api.Event, string, error) {
	list, err := v.index.Activity(ctx, access.Everything(), api.ActivityQuery{Page: page})
	return list.Events, list.Next, err
}

// Locate returns the highest id at a point in the log: an event's id, LANE:POSITION or an RFC 3339
// time. For "" it returns the zero id.
func (l *Log) Locate(ctx context.Context, point string) (events.ID, error) {
	if point == "" {
		return events.ID{}, nil
	}
	if id, err := ulid.ParseStrict(point); err == nil && !id.IsZero() {
		return id, nil
	}
	if at, err := time.Parse(time.RFC3339, point); err == nil {
		return ulid.New(ulid.Timestamp(at), strings.NewReader(strings.Repeat("\xff", 10)))
	}
	place, err := api.ParseRef(point) // it is spelled like a ref
	if err != nil {
		return events.ID{}, fmt.Errorf("%.200q is not an event's id, LANE:POSITION or a time such as 2027-01-02T09:00:00Z", point)
	}
	for record, err := range l.Records.Read(ctx, place.Lane, place.Ticket) {
		if err != nil || record.Position == place.Ticket {
			return record.ID, err
		}
		break
	}
	return events.ID{}, fmt.Errorf("lane %s has no event at position %d", place.Lane, place.Ticket)
}
