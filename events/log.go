package events

import (
	"context"
	"iter"
)

// Log is the reading side of a log: a live store, a data folder or an export.
type Log interface {
	// Head returns the last readable record of a lane, or a head at position 0 if there is none.
	// It first settles any append to that lane whose fate is in doubt.
	Head(ctx context.Context, lane string) (Head, error)
	// Lanes names, in order, at least every lane that has a record with an id above since, readable
	// or not.
	Lanes(ctx context.Context, since ID) ([]string, error)
	// Read yields a lane's records in stored order, from the first one at or after a position.
	// It checks no hashes. Where records cannot be read it yields a *DamageError and carries on
	// with those behind them; any other error ends it.
	Read(ctx context.Context, lane string, from uint64) iter.Seq2[Record, error]
	// Scan is a shortcut to the records of all lanes from one id to another, if about limit bytes hold
	// them. It may yield others too, and leave out any or all. Each lasts only until the next step.
	Scan(first, last ID, limit int) iter.Seq[*Record]
}

type scanKey struct{}

// ForScan returns a context for reads that pass over much of a log once, as a search does. A log may
// serve them from another copy of the same records.
func ForScan(ctx context.Context) context.Context { return context.WithValue(ctx, scanKey{}, true) }

// IsScan reports whether ctx comes from ForScan.
func IsScan(ctx context.Context) bool { return ctx.Value(scanKey{}) != nil }
