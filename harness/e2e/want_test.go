package e2e

import (
	"errors"
	"fmt"
	"strings"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/harness/rig"
	"github.com/inturn-gateway/inturn/lanes/api"
)

func (w *world) equal(what string, got, want any) {
	w.t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		w.t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func (w *world) mentions(what, text string, words ...string) {
	w.t.Helper()
	for _, word := range words {
		if !strings.Contains(text, word) {
			w.t.Errorf("%s does not say %q: %.2000s", what, word, text)
		}
	}
}

// refused wants a problem with this status whose text has these words.
func (w *world) refused(err error, status int, words ...string) {
	w.t.Helper()
	problem, ok := errors.AsType[*api.Problem](err)
	if !ok || problem.Status != status {
		w.t.Fatalf("got %#v, want a refusal with status %d", err, status)
	}
	w.mentions("the refusal", problem.Detail, words...)
}

func (w *world) exits(process *rig.Process, want int) {
	w.t.Helper()
	if got := process.Wait(); got != want {
		w.t.Fatalf("exit status %d, want %d\n%s%s", got, want, process.Stdout(), process.Stderr())
	}
}

func (w *world) journal(lane string) []api.Event {
	w.t.Helper()
	journal, err := w.Journal(w.t.Context(), lane)
	w.must(err)
	return journal
}

// story tells a lane's events, but for card-shown, which follows a view in its own time.
func (w *world) story(lane string) (story []string) {
	w.t.Helper()
	for _, e := range w.journal(lane) {
		if e.Event != events.CardShown {
			story = append(story, rig.Tell(e))
		}
	}
	return story
}

// wantJournal takes the story in parts, each of which lists events with commas between them.
func (w *world) wantJournal(lane string, parts ...string) {
	w.t.Helper()
	w.equal("the journal of "+lane, w.story(lane), strings.Split(strings.Join(parts, ", "), ", "))
}

// wantArrivals takes what the target saw of a lane, each arrival as "TICKET PAYLOAD".
func (w *world) wantArrivals(lane string, want ...string) {
	w.t.Helper()
	var got []string
	for _, a := range w.target.Arrivals() {
		if a.Lane == lane {
			got = append(got, fmt.Sprintf("%d %s", a.Ticket, payload(a)))
		}
	}
	w.equal("the arrivals in "+lane, got, want)
	if overlaps := w.target.Overlaps(); len(overlaps) > 0 {
		w.t.Errorf("calls overlapped at the target: %v", overlaps)
	}
}

func (w *world) wantCards(lane string, want ...string) {
	w.t.Helper()
	cards, err := w.Cards(w.t.Context(), lane)
	w.must(err)
	var got []string
	for _, card := range cards {
		got = append(got, rig.Standing(card))
	}
	w.equal("the cards of "+lane, got, want)
}

func (w *world) wantSoundLog() {
	w.t.Helper()
	w.exits(w.cli(rig.Reviewer, "audit", "verify", w.DataDir()), 0)
	w.exits(w.cli(rig.Reviewer, "audit", "verify", w.DataDir(), "--key", w.Path("inturn.key")), 0)
}
