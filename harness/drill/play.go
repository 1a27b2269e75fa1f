package drill

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/harness/rig"
)

// play runs a script and returns its records, however far it got, and why it stopped short.
func play(ctx context.Context, binary string, subject subject, script script) (records, error) {
	// On a busy machine the timer can beat the reviewer. That shows nothing, so it is given longer.
	for expires := script.expires; ; expires *= 2 {
		s := &stage{
			ctx: ctx, subject: subject, expires: expires,
			asks: subject.approval(script) != events.Allow, agents: map[string]*rig.Process{},
		}
		if err := s.run(binary, script); !s.outrun || expires > rig.Patience/2 {
			return s.records, err
		}
	}
}

// run sets the stage, plays the script and leaves no process or file behind.
func (s *stage) run(binary string, script script) (err error) {
	dir, err := os.MkdirTemp("", "inturn-drill")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	if s.standIn, err = startStandIn(s.subject); err != nil {
		return err
	}
	defer s.standIn.close()
	config, err := s.subject.configure(s.standIn.reach, script, s.expires)
	if err != nil {
		return err
	}
	files := agentFiles()
	maps.Copy(files, s.standIn.files)
	s.gateway, err = rig.New(rig.Options{Binary: binary, Dir: dir, Config: config, Files: files, Reviewers: s.subject.reviewers()})
	if err != nil {
		return err
	}
	if err := s.gateway.Start(s.ctx); err != nil {
		return err
	}
	defer s.gateway.Kill()

	script.play(s)
	return errors.Join(s.err, s.collect())
}

// collect ends the agents that still wait and completes the records.
func (s *stage) collect() (err error) {
	for _, name := range slices.Sorted(maps.Keys(s.agents)) {
		agent := s.agents[name]
		agent.Kill()
		answer := answer{Agent: name, PID: agent.PID(), ExitStatus: agent.Wait()}
		if json.Unmarshal([]byte(agent.Stdout()), &answer.Ticket) == nil && answer.Ticket.Ticket != 0 {
			s.records.answers = append(s.records.answers, answer)
		}
	}
	slices.SortFunc(s.records.answers, func(a, b answer) int { return cmp.Compare(a.Ticket.Ticket, b.Ticket.Ticket) })
	s.records.complete = s.err == nil
	s.records.arrivals, s.records.gatewayLog = s.standIn.arrivals(), s.gateway.Log()
	s.records.journal, err = s.gateway.Journal(s.ctx, s.lane)
	return err
}

// stage is what a script plays on. After the first step that fails, the others do nothing.
type stage struct {
	ctx     context.Context
	subject subject
	asks    bool
	expires time.Duration

	standIn *standIn
	gateway *rig.Gateway
	agents  map[string]*rig.Process
	lane    string // known from the first card

	records records
	err     error
	outrun  bool // by the timer, before the race was set up
}
