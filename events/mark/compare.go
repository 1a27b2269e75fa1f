package mark

import (
	"context"
	"math"
	"time"

	"github.com/oklog/ulid/v2"

	"github.com/inturn-gateway/inturn/events"
)

const (
	// margin covers the tickets that a mark can miss: it is synced, and on a standby written, only
	// at checkpoints.
	margin = 1_000_000
	// ticketsPerMillisecond is far more than one lane can take.
	ticketsPerMillisecond = 100
)

// Compare says why a log has to be taken for a restored one, or gives "".
func (f *File) Compare(ctx context.Context, log events.Log) (why string, _ error) {
	switch {
	case f.header.restoring:
		return "the last start did not finish a restore", nil
	case f.found:
		if holds, err := reaches(ctx, log, f.header.Event); holds || err != nil {
			return "", err
		}
		return "the mark is ahead of the log", nil
	}
	if unmarked, err := predatesMarks(ctx, log); unmarked || err != nil {
		return "", err
	}
	return "the mark is missing or damaged", nil
}

// reaches reports whether the log has an event with this id or a higher one.
func reaches(ctx context.Context, log events.Log, id events.ID) (bool, error) {
	has := func(lane string) (bool, error) {
		head, err := log.Head(ctx, lane)
		return head.ID.Compare(id) >= 0, events.IgnoreDamage(err)
	}
	if found, err := has(events.ControlLane); found || err != nil { // as after every clean stop
		return found, err
	}
	changed, err := log.Lanes(ctx, ulid.MustNew(max(id.Time(), 1)-1, nil))
	for _, lane := range changed {
		if found, err := has(lane); found || err != nil {
			return found, err
		}
	}
	return false, err
}

// predatesMarks reports whether a log is new, or was last written by the first release, which kept no mark.
func predatesMarks(ctx context.Context, log events.Log) (bool, error) {
	head, err := log.Head(ctx, events.ControlLane)
	if err != nil {
		return false, events.IgnoreDamage(err)
	}
	for record, err := range log.Read(ctx, events.ControlLane, max(head.Position, 1)) {
		return err == nil && record.Version == 1, events.IgnoreDamage(err)
	}
	lanes, err := log.Lanes(ctx, events.ID{})
	return len(lanes) == 0, err
}

// Floor returns a number that no lane can have passed, given how far a restored log goes. With a
// mark that is as new as the log, it is a round one. Otherwise only the time that has passed bounds it.
func (f *File) Floor(log Progress, now time.Time) uint64 {
	marked := f.Progress()
	floor := min(max(marked.Ticket, log.Ticket), math.MaxInt64) + margin
	if marked.Event.Compare(log.Event) >= 0 {
		return (floor + margin - 1) / margin * margin
	}
	return floor + ticketsPerMillisecond*uint64(max(0, now.Sub(log.Event.Timestamp()).Milliseconds()))
}
