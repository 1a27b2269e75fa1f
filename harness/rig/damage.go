package rig

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/inturn-gateway/inturn/events"
)

// EditRecords damages the log of a stopped gateway. Each run of a lane's records that were appended
// together, from a position on, gives way to what edit makes of its stored bytes. The other copies
// of the records are deleted, or the next start would repair the damage.
func (g *Gateway) EditRecords(lane string, from uint64, edit func(position uint64, frame []byte) []byte) error {
	segments, err := filepath.Glob(filepath.Join(g.DataDir(), "archive", "*.segment"))
	if err != nil {
		return err
	}
	found := false
	for _, path := range segments {
		data, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		var edited []byte
		for rest := data; len(rest) > 0; { // docs/format.md specifies the frames.
			frame := rest[:9+binary.BigEndian.Uint32(rest[1:])]
			rest = rest[len(frame):]
			if r, err := events.ParseRecord(frame[5:]); frame[0] == 'R' && err == nil && r.Lane == lane && r.Position >= from {
				frame, found = edit(r.Position, slices.Clone(frame)), true
			}
			edited = append(edited, frame...)
		}
		if !bytes.Equal(edited, data) {
			if err := os.WriteFile(path, edited, 0o600); err != nil {
				return err
			}
		}
	}
	if !found {
		return fmt.Errorf("lane %s has no append from position %d on", lane, from)
	}
	for _, copies := range []string{"commits", "jetstream", "last-run"} {
		err = errors.Join(err, os.RemoveAll(filepath.Join(g.DataDir(), copies)))
	}
	return err
}

// DropRecords takes a lane's records from a position on out of the log of a stopped gateway.
func (g *Gateway) DropRecords(lane string, from uint64) error {
	return g.EditRecords(lane, from, func(uint64, []byte) []byte { return nil })
}
