package drill

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/harness/rig"
	"github.com/inturn-gateway/inturn/harness/target"
	"github.com/inturn-gateway/inturn/lanes/api"
)

// records is what each party to a case saw.
type records struct {
	answers  []answer // in ticket order
	views    []view
	arrivals []target.Arrival
	journal  []api.Event

	complete   bool // the script was played to its end
	gatewayLog string
}

// answer is what an agent's process printed.
type answer struct {
	Agent      string     `json:"agent"`
	PID        int        `json:"pid"`
	ExitStatus int        `json:"exit_status"`
	Ticket     api.Ticket `json:"ticket"`
}

// view is the reviewer's cards at one moment, and the tickets that had arrived by then.
type view struct {
	Moment  string       `json:"moment"`
	Cards   []api.Ticket `json:"cards"`
	Arrived []uint64     `json:"arrived"`
}

// Standings puts each card in a few words.
func (v view) Standings() (standings []string) {
	for _, card := range v.Cards {
		standings = append(standings, rig.Standing(card))
	}
	return standings
}

func (r *records) dispatches() []api.Event {
	return slices.DeleteFunc(slices.Clone(r.journal), func(e api.Event) bool { return e.Event != events.Dispatched })
}

func (r *records) arrivalLog() string {
	var log strings.Builder
	for _, a := range r.arrivals {
		log.WriteString(a.String() + "\n")
	}
	return log.String()
}

func (r *records) save(folder string) error {
	return errors.Join(
		writeLines(folder, "tickets.jsonl", r.answers),
		writeLines(folder, "cards.jsonl", r.views),
		writeLines(folder, "dispatches.jsonl", r.dispatches()),
		writeFile(folder, "arrival.log", []byte(r.arrivalLog())),
		writeLines(folder, "journal.jsonl", r.journal),
		writeFile(folder, "gateway.log", []byte(r.gatewayLog)),
	)
}

func writeLines[T any](folder, name string, values []T) error {
	var lines []byte
	for _, value := range values {
		line, err := json.Marshal(value, json.Deterministic(true))
		if err != nil {
			return err
		}
		lines = append(append(lines, line...), '\n')
	}
	return writeFile(folder, name, lines)
}

func writeFile(folder, name string, content []byte) error {
	return os.WriteFile(filepath.Join(folder, name), content, 0o644) //nolint:gosec // made to be published, and free of secrets
}
