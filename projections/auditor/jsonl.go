package auditor

import (
	"bufio"
	"context"
	"errors"
	"io"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/projections"
	"github.com/inturn-gateway/inturn/projections/index"
	"github.com/inturn-gateway/inturn/projections/text"
)

// WriteLines writes Activity after an id as JSON Lines. It leaves out what fails the chain or the
// rules, of which only a verdict tells.
func (l *Log) WriteLines(ctx context.Context, w io.Writer, key *events.ReadingKey, after events.ID) error {
	out, replays := bufio.NewWriter(w), map[string]*projections.Replay{}
	open := func(record *events.Record) (*events.Event, error) {
		e, err := key.Open(record)
		return &e, err
	}
	for next, err := range index.Merge(ctx, l.Records, open) {
		if _, damaged := errors.AsType[*events.DamageError](err); damaged {
			continue // the chain will not lead past it
		} else if err != nil {
			return err
		}
		record, e := &next.Record, next.Event
		if replays[record.Lane] == nil {
			replays[record.Lane] = projections.NewReplay(l.Log, record.Lane)
		}
		if !replays[record.Lane].AddOpened(record, e, next.OpenErr) || !l.shows(e) || e.ID.Compare(after) <= 0 {
			continue
		}
		if err := projections.FillErased(ctx, l.Records, key, record, e); err != nil {
			return err
		}
		line, err := json.Marshal(projections.Event(e))
		if err != nil {
			return err
		}
		if _, err := out.Write(append(text.JSON(line), '\n')); err != nil {
			return err
		}
	}
	return out.Flush()
}

// shows leaves out the control lane where it only came along with the lanes that were asked for.
func (l *Log) shows(e *events.Event) bool {
	if len(l.Lanes) > 0 {
		return slices.Contains(l.Lanes, e.Lane)
	}
	return !projections.IsBookkeeping(e)
}
