package drill

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// The reports in the drill's folder.
const (
	JUnitFile = "junit.xml"
	HTMLFile  = "report.html"
)

// Report is the result of a drill.
type Report struct {
	Started time.Time `json:"started"`
	Seconds float64   `json:"seconds"`
	Rounds  int       `json:"rounds"`
	Cases   []*Case   `json:"cases"` // by action, script and round
	Skipped []Skipped `json:"skipped"`
}

// Skipped is an action that cannot write.
type Skipped struct {
	Action string `json:"action"`
	Why    string `json:"why"`
}

// Failed returns the cases that did not pass.
func (r *Report) Failed() []*Case { return failed(r.Cases) }

func failed(cases []*Case) []*Case { return slices.DeleteFunc(slices.Clone(cases), (*Case).Passed) }

// Row sums up the rounds of one case.
type Row struct {
	*Case        // the first round that failed, or else the first
	Failures int // among the rounds
}

// Rows returns a row for each action and script.
func (r *Report) Rows() (rows []Row) {
	for rounds := range slices.Chunk(r.Cases, r.Rounds) {
		failures := failed(rounds)
		rows = append(rows, Row{Case: append(failures, rounds[0])[0], Failures: len(failures)})
	}
	return rows
}

// clearReports makes the folder ready, so that a drill that breaks off leaves no earlier verdict.
func clearReports(folder string) error {
	for _, name := range []string{JUnitFile, HTMLFile} {
		if err := os.Remove(filepath.Join(folder, name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return os.MkdirAll(folder, 0o750)
}

func (r *Report) write(folder string) error {
	junit, err := r.junit()
	if err != nil {
		return err
	}
	page, err := r.html()
	if err != nil {
		return err
	}
	return errors.Join(writeFile(folder, JUnitFile, junit), writeFile(folder, HTMLFile, page))
}
