// Package audit lets someone who does not trust the gateway check its log.
//
// [WriteExport] puts a log into one file, [ReadExport] reads that file as a log again, and [Verify]
// gives a [Verdict] on any log. None of them needs a key. docs/format.md specifies the file and
// the checks.
package audit

import (
	"context"
	"encoding/binary"
	"errors"
	"io"
	"maps"
	"net/http"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/api"
)

// Export is what a log says of itself, and how much of it an export holds.
type Export struct {
	Log    events.ID
	Note   []byte // the signed checkpoint
	Signer string
	Lanes  []string // nil: all. The control lane is always there.
	// Tail keeps the events after the checkpoint. It is for a log that nobody is writing to.
	Tail bool
	// Flaws is damage to the files that held the records. An export carries it along.
	Flaws []string
}

// exportHeader is the content of an export's first frame.
type exportHeader struct {
	Log    events.ID `json:"log"`
	Note   string    `json:"note"`
	Signer string    `json:"signer"`
	Lanes  []string  `json:"lanes,omitempty"`
	Flaws  []string  `json:"flaws,omitempty"`
}

// WriteExport writes a log as it stood at its checkpoint, so appends may go on meanwhile. Damage
// is copied, never repaired. A lane that does not exist is an *api.Problem, before any byte is written.
func WriteExport(ctx context.Context, w io.Writer, log events.Log, e Export) error {
	names, err := chooseLanes(ctx, log, e.Lanes)
	if err != nil {
		return err
	}
	first, err := json.Marshal(exportHeader{e.Log, string(e.Note), e.Signer, e.Lanes, e.Flaws}, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return err
	}
	x := exporter{frames: newFrameWriter(w), log: log}
	if checkpoint, err := events.OpenCheckpoint(e.Note, e.Signer); err == nil && !e.Tail {
		x.checkpoint = &checkpoint
	}
	x.frames.frame(aboutFrame, first)
	for _, name := range slices.Insert(names, 0, events.ControlLane) {
		if err := x.writeLane(ctx, name); err != nil {
			return err
		}
	}
	return x.frames.end()
}

// chooseLanes returns, in order and without the control lane, the lanes asked for or else all.
func chooseLanes(ctx context.Context, log events.Log, asked []string) ([]string, error) {
	if len(asked) == 0 {
		return storedLanes(ctx, log)
	}
	names := map[string]bool{}
	for _, name := range asked {
		if !api.IsName(name) {
			return nil, api.Errorf(http.StatusBadRequest, "%.200q is not a lane's name, which holds only a-z 0-9 - _", name)
		}
		head, err := log.Head(ctx, name)
		switch _, damaged := errors.AsType[*events.DamageError](err); {
		case damaged:
		case err != nil:
			return nil, err
		case head.Position == 0:
			return nil, api.Errorf(http.StatusNotFound, "the log has no lane %s; `inturn lanes` lists them", name)
		}
		names[name] = true
	}
	return sortedLanes(names), nil
}

// storedLanes returns, in order and without the control lane, the lanes that have records.
func storedLanes(ctx context.Context, log events.Log) ([]string, error) {
	names, err := log.Lanes(ctx, events.ID{})
	return slices.DeleteFunc(names, func(lane string) bool { return lane == events.ControlLane }), err
}

func sortedLanes(names map[string]bool) []string {
	delete(names, events.ControlLane)
	return slices.Sorted(maps.Keys(names))
}

type exporter struct {
	frames     *frameWriter
	log        events.Log
	checkpoint *events.Checkpoint // where to stop, if anywhere
	cut        events.ID          // of the checkpoint's event, once the control lane has shown it
	batch      []byte
}

func (x *exporter) writeLane(ctx context.Context, name string) error {
	x.frames.frame(laneFrame, []byte(name))
	for record, err := range x.log.Read(ctx, name, 0) {
		if damage, ok := errors.AsType[*events.DamageError](err); ok {
			x.flush()
			x.frames.frame(damageFrame, append(binary.BigEndian.AppendUint64(nil, damage.Position), damage.Cause.Error()...))
		} else if err != nil {
			return err
		} else {
			x.add(&record)
		}
		if x.frames.err != nil {
			break
		}
	}
	x.flush()
	return x.frames.err
}

// add goes by id, and not by the checkpoint's heads, so that a damaged control lane loses no
// other lane's records.
func (x *exporter) add(record *events.Record) {
	if !x.cut.IsZero() && record.ID.Compare(x.cut) > 0 {
		return
	}
	if x.checkpoint != nil && record.Hash == x.checkpoint.Hash {
		x.cut = record.ID
	}
	if x.batch = append(x.batch, record.Raw...); len(x.batch) >= fullFrameBytes {
		x.flush()
	}
}

func (x *exporter) flush() {
	if len(x.batch) > 0 {
		x.frames.frame(recordsFrame, x.batch)
		x.batch = x.batch[:0]
	}
}
