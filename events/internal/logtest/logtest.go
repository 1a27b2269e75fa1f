// Package logtest has what the tests of the archive, the store and the cluster share.
package logtest

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/inturn-gateway/inturn/events"
)

// Keys seals every record that is made here.
var Keys = events.NewKeys()

var ids events.IDSource

// Must panics on an error.
func Must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// Check ends the test on an error.
func Check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Await ends the test unless a condition comes true within a minute.
func Await(t testing.TB, what string, condition func() bool) {
	t.Helper()
	deadline := time.Now().Add(time.Minute)
	for tick := time.Tick(10 * time.Millisecond); !condition(); <-tick {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// NewID returns an id above all earlier ones.
func NewID() events.ID { return ids.Next(time.Now()) }

// Record returns one that is chained to nothing, with a reason of so many bytes.
func Record(lane string, position uint64, kind events.Kind, padding int) events.Record {
	return RecordAfter(events.Head{Lane: lane, Position: position - 1}, kind, padding)
}

// RecordAfter returns one that follows a head.
func RecordAfter(head events.Head, kind events.Kind, padding int) events.Record {
	header := events.Header{ID: NewID(), Lane: head.Lane, Position: head.Position + 1, Time: time.Now(), Kind: kind, Ticket: 1}
	return Must(Keys.Seal(&events.Event{Header: header, Body: events.Body{Reason: strings.Repeat("x", padding)}}, head.Hash))
}

// SameRecords compares them byte for byte.
func SameRecords(a, b []events.Record) bool {
	return slices.EqualFunc(a, b, func(a, b events.Record) bool { return bytes.Equal(a.Raw, b.Raw) })
}

// BodyOf returns part of a record's sealed body.
func BodyOf(r events.Record) []byte { return r.Raw[len(r.Raw)-64 : len(r.Raw)-32] }

// Files returns the paths of the files below dir that are not empty, relative to it.
func Files(dir string) (paths []string) {
	_ = fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if info, statErr := os.Stat(filepath.Join(dir, path)); err == nil && statErr == nil && !entry.IsDir() && info.Size() > 0 {
			paths = append(paths, path)
		}
		return nil // A running store renames and removes files.
	})
	return paths
}

// Holders returns the files below dir that hold some bytes.
func Holders(dir string, wanted []byte) []string {
	return slices.DeleteFunc(Files(dir), func(path string) bool {
		data, _ := os.ReadFile(filepath.Join(dir, path))
		return !bytes.Contains(data, wanted)
	})
}
