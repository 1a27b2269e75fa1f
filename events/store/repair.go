package store

import (
	"path/filepath"
	"slices"
	"strings"
)

// Repair is something wrong with the files that the store found when it opened them.
type Repair struct {
	File    string // relative to the data folder
	Lane    string // if the file is of one lane
	Problem string
	// Interrupted says that it looks like a write that a crash cut short, which was never
	// acknowledged or is still in the journal. Anything else is damage.
	Interrupted bool
}

func (r Repair) String() string { return r.File + ": " + r.Problem }

// Repairs returns what the store has cut off, replaced or passed over in its files. For a copy,
// every stored byte was checked.
func (s *Store) Repairs() []Repair {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.repairs)
}

func (s *Store) noteRepair(stream, path, problem string, interrupted bool) {
	r := Repair{Problem: problem, Interrupted: interrupted}
	r.File, _ = filepath.Rel(s.options.Dir, path) // The path was made from Dir.
	if lane, ok := strings.CutPrefix(stream, lanePrefix); ok {
		r.Lane = lane
	}
	s.options.Logger.Warn("repaired the log's files", "file", r.File, "problem", problem, "interrupted", interrupted)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.repairs = append(s.repairs, r)
}
