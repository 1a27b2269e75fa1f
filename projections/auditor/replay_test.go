package auditor_test

import (
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/harness/rig"
	"github.com/inturn-gateway/inturn/harness/target"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/client"
)

// views is what `audit replay --json` prints.
type views struct {
	Cards    []api.Ticket  `json:"cards"`
	Lanes    []api.Lane    `json:"lanes"`
	Sessions []api.Session `json:"sessions"`
	Events   []api.Event   `json:"events"`
}

func (s *site) liveViews() views {
	ctx, reviewer := s.t.Context(), s.reviewer()
	return views{
		must(reviewer.Cards(ctx, "", api.Page{})).Cards, must(reviewer.Lanes(ctx, api.Page{})).Lanes,
		must(reviewer.Sessions(ctx, api.Page{})).Sessions, must(reviewer.Activity(ctx, api.ActivityQuery{})).Events,
	}
}

func (s *site) replay(args ...string) views {
	s.t.Helper()
	return parse[views](s.inturn(0, append([]string{"audit", "replay", "--json"}, args...)...))
}

// busyDay leaves a success, a rejection, a read, a grant, an unknown, a paused lane and, in prod,
// an approved ticket behind a pending one.
func (s *site) busyDay() {
	ctx, wait := s.t.Context(), client.SubmitOptions{Wait: rig.Patience}
	s.send("prod")
	must(s.reviewer().Reject(ctx, s.ask("prod"), api.Decision{Reason: "use staging"}))
	s.ask("prod")
	must(s.reviewer().Approve(ctx, s.ask("prod"), api.Decision{}))

	agent := must(client.New(client.Options{URL: s.URL, Token: s.Token(rig.AgentB), Session: "night-job"}))
	defer agent.Close()
	must(agent.Submit(ctx, request("look", "prod"), wait))
	must(s.reviewer().Approve(ctx, must(agent.Submit(ctx, request("grant", "docs"), client.SubmitOptions{})).Ref, api.Decision{}))
	same(s.t, "a call under the grant", must(agent.Submit(ctx, request("grant", "docs"), wait)).State, lanes.Succeeded)
	s.target.LoseAnswer(target.InLane("lost"))
	same(s.t, "a call with no answer", must(agent.Submit(ctx, request("allow", "lost"), wait)).State, lanes.Unknown)
	s.check(s.reviewer().Pause(ctx, "docs", api.Reasoned{Reason: "freeze"}))
}

func TestReplayEqualsTheLiveViews(t *testing.T) {
	s := newSite(t)
	s.busyDay()
	s.inturn(0, "audit", "key", "--out", "reading.key")
	var live, replayed views
	// Looking at cards records that they were shown, and Activity trails, so the two take a moment to meet.
	_ = rig.Await(t.Context(), "equal views", func() (bool, error) {
		live = s.liveViews()
		s.inturn(0, "audit", "export", "--out", "export")
		replayed = s.replay("export", "--key", "reading.key")
		return cmp.Equal(live, replayed), nil
	})
	same(t, "replayed views", replayed, live)
	same(t, "cards, lanes and sessions", []int{len(live.Cards), len(live.Lanes), len(live.Sessions)}, []int{3, 4, 2})

	s.check(s.reviewer().Resume(t.Context(), "docs", api.Reasoned{}))
	s.send("docs")
	s.stop()
	last := live.Events[len(live.Events)-1]
	for _, at := range []string{last.ID, fmt.Sprintf("%s:%d", last.Lane, last.Position)} {
		same(t, "views at "+at, s.replay("data", "--key", "inturn.key", "--at", at), live)
	}
	says(t, s.inturn(0, "audit", "replay", "export", "--key", "reading.key"), "prod:4", "waiting for 3", "night-job", `reason="use staging"`)
	says(t, s.inturn(2, "audit", "replay", "export", "--at", "prod:999"), "no event at position 999")
	same(t, "events before the log began", len(s.replay("export", "--at", "2001-01-01T00:00:00Z").Events), 0)
}

func TestReplayWithoutTheKeyShowsOnlyHeaders(t *testing.T) {
	s := newSite(t)
	s.busyDay()
	s.write("export", s.inturn(0, "audit", "export"))
	shown := s.inturn(0, "audit", "replay", "export") + s.inturn(0, "audit", "replay", "export", "--json") + s.read("export")
	for _, sealed := range []string{rig.AgentA, "night-job", "a sealed reason", "use staging", "/ask/"} {
		same(t, sealed+" is readable", strings.Contains(shown, sealed), false)
	}
	var cards []string
	for _, card := range s.replay("export", "--view", "cards").Cards {
		cards = append(cards, fmt.Sprint(card.Ref, " ", card.State, " ", card.WaitingFor))
	}
	same(t, "cards", cards, []string{"lost:1 unknown 0", "prod:3 pending 0", "prod:4 approved 3"})
}

func TestExportByLane(t *testing.T) {
	s := newSite(t)
	s.send("prod")
	s.send("docs")
	s.inturn(0, "audit", "export", "--lane", "docs", "--out", "export")
	says(t, s.inturn(0, "audit", "verify", "export"), "1 ticket in 1 lane", "leaves out 1")
	same(t, "lanes", s.replay("export").Lanes, []api.Lane{{Lane: "docs", Position: 4, LastTicket: 1}})
	says(t, s.inturn(1, "restore", "export", "--data", "new"), "only some lanes")
	says(t, s.inturn(6, "audit", "export", "--lane", "nowhere"), "no lane nowhere")
}

func TestExportAsJSONLines(t *testing.T) {
	s := newSite(t)
	s.send("prod")
	s.send("docs")
	export := func(args ...string) (kinds []events.Kind) {
		for line := range strings.Lines(s.inturn(0, append([]string{"audit", "export", "--format", "jsonl", "--key", "inturn.key"}, args...)...)) {
			if e := parse[api.Event](line); e.Lane != events.ControlLane {
				kinds = append(kinds, e.Event)
			}
			if strings.Contains(line, `"accepted"`) {
				says(t, line, `"caller":"agent-a"`, `"call":"POST /allow/`)
			}
		}
		return kinds
	}
	ticket := []events.Kind{events.Accepted, events.Approved, events.Dispatched, events.Concluded}
	same(t, "all", export(), append(ticket, ticket...))
	same(t, "one lane", export("data", "--lane", "prod"), ticket)
	same(t, "after an event", export("--after", "docs:2"), ticket[2:])
	says(t, s.inturn(2, "audit", "export", "--format", "jsonl"), "needs --key")
}

func TestExportsAndFoldersAreSoundUnderLoad(t *testing.T) {
	s := newSite(t)
	var (
		agents sync.WaitGroup
		enough atomic.Bool
	)
	defer agents.Wait()
	defer enough.Store(true)
	for range 2 {
		agents.Go(func() {
			for i := 0; !enough.Load() && i < 2000; i++ {
				must(s.Client(rig.AgentA).Submit(t.Context(), request("allow", fmt.Sprint("lane-", i%20)), client.SubmitOptions{Wait: rig.Patience}))
			}
		})
	}
	for range 3 {
		s.inturn(0, "audit", "export", "--out", "export")
		same(t, "tail of an export", s.verify(0, "export", "--key", "inturn.key").Tail, 0)
		s.verify(0, "data")
	}
}
