package drill

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/harness/target"
)

// jobPolling replaces an action's until: the stand-in cannot know the real target's answers.
var jobPolling = events.Until{
	Get: "{header.Location}", Field: "status", Succeeded: []string{"done"},
	Every: events.Duration(100 * time.Millisecond), Timeout: events.Duration(time.Minute),
}

const (
	jobsPath     = "/drill-jobs/"
	resourcePath = "/drill-resource"

	// These replace an action's preview and check, for the same reason. The resource counts its writes.
	standInPreview = `{"get": "` + resourcePath + `"}`
	standInCheck   = `{"get": "` + resourcePath + `", "applied": "answer.json.shown && answer.json.writes > 0", "every": "100ms"}`
)

// standIn takes the place of an action's target.
type standIn struct {
	fakeTarget
	jobs bool // a write is answered 202, and its work ends at the second poll

	mu        sync.Mutex
	losing    uint64 // the ticket whose answers are lost
	writes    int
	shown     bool  // whether a check may see them
	pollsLeft int   // until the work in hand ends
	early     []int // the arrivals that came before it did
}

func startStandIn(s subject) (*standIn, error) {
	fake, err := s.channel().start(s)
	if err != nil {
		return nil, err
	}
	in := &standIn{fakeTarget: fake, jobs: s.Policy.Until != nil}
	in.Handle(in.answer)
	return in, nil
}

func (in *standIn) loseAnswers(ticket uint64) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.losing = ticket
}

func (in *standIn) showWrites() {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.shown = true
}

func (in *standIn) answer(a target.Arrival) target.Answer {
	in.mu.Lock()
	defer in.mu.Unlock()
	answer := target.Answer{Header: http.Header{"Content-Type": {"application/json"}}, Body: []byte(`{"data":{}}`)}
	if !isGatewayRead(a) {
		in.writes++
	}
	switch {
	case a.Path == resourcePath:
		answer.Body = fmt.Appendf(nil, `{"writes":%d,"shown":%t}`, in.writes, in.shown)
	case isGatewayRead(a):
		answer.Body = []byte(`{"status":"done"}`)
		if in.pollsLeft--; in.pollsLeft > 0 {
			answer.Body = []byte(`{"status":"running"}`)
		}
	case in.losing != 0 && a.Ticket == in.losing:
		answer.Lose = true
	case in.jobs:
		if in.pollsLeft > 0 {
			in.early = append(in.early, a.Seq)
		}
		in.pollsLeft, answer.Status = 2, http.StatusAccepted
		answer.Header.Set("Location", fmt.Sprint(jobsPath, a.Seq))
	}
	return answer
}

// arrivals is the recorder's list, in which a write that met unfinished work counts as overlapped.
func (in *standIn) arrivals() []target.Arrival {
	in.mu.Lock()
	defer in.mu.Unlock()
	arrivals := in.Arrivals()
	for _, seq := range in.early {
		arrivals[seq-1].Overlapped = true
	}
	return arrivals
}

// isGatewayRead reports whether an arrival is a poll, a preview or a check, and so no call of an agent.
func isGatewayRead(a target.Arrival) bool {
	return a.Method == http.MethodGet && (strings.HasPrefix(a.Path, jobsPath) || a.Path == resourcePath)
}

// ticketsOf returns the ticket of each write among the arrivals.
func ticketsOf(arrivals []target.Arrival) (tickets []uint64) {
	for _, a := range arrivals {
		if !isGatewayRead(a) {
			tickets = append(tickets, a.Ticket)
		}
	}
	return tickets
}
