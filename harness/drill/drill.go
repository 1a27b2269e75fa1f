// Package drill proves the ordering for each action of a configuration that can write.
//
// Every case gets a throwaway gateway that has just that action, aimed at a recording stand-in, and
// two agent processes. It leaves five records, which must agree: what the agents were told, what
// the reviewer's cards showed, the dispatch events, the stand-in's arrival log and the journal.
package drill

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/config"
)

// MaxRounds bounds Options.Rounds.
const MaxRounds = 1000

const samples = `
ssh_config: none
targets:
  docs: {url: "http://127.0.0.1"}
  web1: {ssh: deploy@127.0.0.1}
actions:
  write-release: {target: docs, match: POST /write, lane: release-prod, ticket_field: ticket}
  restart: {target: web1, match: "systemctl restart {unit}", lane: web1}
`

// Samples returns a configuration with one HTTP and one SSH action.
func Samples() (*config.Config, error) { return config.Parse("samples", []byte(samples)) }

// ErrNoWrites refuses a configuration in which the drill would prove nothing.
var ErrNoWrites = errors.New("the configuration has no action that can write; add one, or leave out --config to drill the samples")

// Options describes a drill.
type Options struct {
	Binary string         // the path of inturn
	Config *config.Config // only its actions are used
	Rounds int            // how often each case is played
	Out    string         // the folder for the records and the reports
}

// Run plays every case and writes the reports. A case that fails is no error: the report has it.
func Run(ctx context.Context, options Options) (*Report, error) {
	report := &Report{Started: time.Now().UTC(), Rounds: options.Rounds, Skipped: []Skipped{}}
	var subjects []subject
	for _, name := range slices.Sorted(maps.Keys(options.Config.Actions)) {
		switch action := options.Config.Actions[name]; {
		case action.Policy.Approval == events.Deny:
			report.Skipped = append(report.Skipped, Skipped{name, "it is denied"})
		case action.Policy.Read || action.Example(exampleValue).Select != "":
			report.Skipped = append(report.Skipped, Skipped{name, "it only reads"})
		default:
			subjects = append(subjects, newSubject(action))
		}
	}
	if len(subjects) == 0 {
		return nil, ErrNoWrites
	}
	if err := clearReports(options.Out); err != nil {
		return nil, err
	}

	group, playing := errgroup.WithContext(ctx)
	group.SetLimit(min(3*runtime.GOMAXPROCS(0), 16)) // a case mostly waits
	for _, subject := range subjects {
		for _, script := range scripts {
			for round := 1; round <= options.Rounds && script.fits(subject) && playing.Err() == nil; round++ {
				c := newCase(subject, script, round, options.Rounds)
				report.Cases = append(report.Cases, c)
				group.Go(func() error { return c.run(playing, options, subject, script) })
			}
		}
	}
	if err := cmp.Or(group.Wait(), ctx.Err()); err != nil {
		return nil, err
	}
	report.Seconds = time.Since(report.Started).Seconds()
	return report, report.write(options.Out)
}

// Case is one play of one script with one action.
type Case struct {
	Action  string  `json:"action"`
	Channel string  `json:"channel"`
	Name    string  `json:"case"`
	Round   int     `json:"round"`
	Folder  string  `json:"folder"` // within the drill's folder
	Note    string  `json:"note,omitzero"`
	Seconds float64 `json:"seconds"`

	Dispatched    []uint64 `json:"dispatched"` // tickets, by the journal
	Arrived       []uint64 `json:"arrived"`    // tickets, by the stand-in
	Disagreements []string `json:"disagreements"`

	records records
}

// Passed reports whether the five records agree with each other and with the script.
func (c *Case) Passed() bool { return len(c.Disagreements) == 0 }

func newCase(subject subject, script script, round, rounds int) *Case {
	c := &Case{Action: subject.Name, Channel: subject.channelName(), Name: script.name, Round: round, Folder: subject.Name + "/" + script.name}
	if rounds > 1 {
		c.Folder += fmt.Sprintf("-%d", round)
	}
	if subject.approval(script) != subject.Policy.Approval {
		c.Note = "played with approval: ask, since the action needs no decision"
	}
	return c
}

func (c *Case) run(ctx context.Context, options Options, subject subject, script script) error {
	began := time.Now()
	records, err := play(ctx, options.Binary, subject, script)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	c.records, c.Seconds = records, time.Since(began).Seconds()
	if err != nil {
		c.Disagreements = []string{err.Error()}
	}
	c.Disagreements = append(c.Disagreements, records.compare(subject)...)
	for _, e := range records.dispatches() {
		c.Dispatched = append(c.Dispatched, e.Ticket)
	}
	c.Arrived = ticketsOf(records.arrivals)

	folder := filepath.Join(options.Out, filepath.FromSlash(c.Folder))
	if err := os.MkdirAll(folder, 0o750); err != nil {
		return err
	}
	return records.save(folder)
}
