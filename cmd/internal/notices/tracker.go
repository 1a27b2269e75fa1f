package notices

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/config"
)

// A card is about to expire in the last fifth of its time, or its last five minutes if that is less.
const (
	warningShare   = 5
	longestWarning = 5 * time.Minute
)

// tracker turns cards into notices, each of them once.
type tracker struct {
	since time.Time // a card older than this is not new

	mu      sync.Mutex
	waiting map[string]*waitingCard // those that need a person, by ref
}

type waitingCard struct {
	ticketSummary
	warned bool
}

func newTracker(since time.Time) *tracker {
	return &tracker{since: since.Truncate(time.Millisecond), waiting: map[string]*waitingCard{}}
}

// reset takes in every open card, after a gap in the feed.
func (t *tracker) reset(open []ticketSummary) []notice {
	t.mu.Lock()
	defer t.mu.Unlock()
	var notices []notice
	still := map[string]*waitingCard{}
	for _, card := range open {
		notices = t.note(notices, card)
		if waiting := t.waiting[card.Ref]; waiting != nil {
			still[card.Ref] = waiting
		}
	}
	t.waiting = still
	return notices
}

// update takes in cards that changed.
func (t *tracker) update(cards []api.Ticket) []notice {
	t.mu.Lock()
	defer t.mu.Unlock()
	var notices []notice
	for i := range cards {
		if card := &cards[i]; needsPerson(card.State) {
			notices = t.note(notices, summarize(card))
		} else {
			t.forget(card.Ref, card.State)
		}
	}
	return notices
}

// forget keeps an unknown ticket until it is closed: the first changes of a feed can be older than
// the list of open cards.
func (t *tracker) forget(ref string, state api.State) {
	if known := t.waiting[ref]; known != nil && (known.State != lanes.Unknown || !state.Open()) {
		delete(t.waiting, ref)
	}
}

func (t *tracker) note(notices []notice, card ticketSummary) []notice {
	if !needsPerson(card.State) {
		t.forget(card.Ref, card.State)
		return notices
	}
	// A card that has been reopened is pending since a later time, and is told of again.
	if known := t.waiting[card.Ref]; known != nil && (known.State == card.State && !card.changedAt.After(known.changedAt) || known.State == lanes.Unknown) {
		return notices
	}
	t.waiting[card.Ref] = &waitingCard{ticketSummary: card}
	switch {
	case card.State == lanes.Unknown:
		return append(notices, notice{config.NoticeHeld, card.changedAt, card})
	case card.changedAt.Before(t.since):
		return notices
	default:
		return append(notices, notice{config.NoticeCard, card.changedAt, card})
	}
}

func needsPerson(state api.State) bool { return state == lanes.Pending || state == lanes.Unknown }

// expiring returns a notice for each card that has come close to its deadline.
func (t *tracker) expiring(now time.Time) []notice {
	t.mu.Lock()
	defer t.mu.Unlock()
	var notices []notice
	for _, card := range t.waiting {
		left := card.ExpiresAt.Sub(now)
		// A short life still gets a warning as long as the time between two polls.
		warning := max(min(card.ExpiresAt.Sub(card.changedAt)/warningShare, longestWarning), pollInterval)
		if card.State == lanes.Pending && !card.warned && left > 0 && left <= warning {
			card.warned = true
			notices = append(notices, notice{config.NoticeExpiring, now, card.ticketSummary})
		}
	}
	slices.SortFunc(notices, func(a, b notice) int { return cmp.Or(cmp.Compare(a.Lane, b.Lane), cmp.Compare(a.Ticket, b.Ticket)) })
	return notices
}
