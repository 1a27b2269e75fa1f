package natsapi

import (
	"context"
	"iter"

	"github.com/inturn-gateway/inturn/lanes/api"
)

const cardsPrefix = subjectPrefix + "cards."

// followCards publishes a reviewer's cards from now until the last of their clients has left.
func (t *tenant) followCards() error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.following {
		return nil
	}
	ctx, cancel := context.WithCancel(t.ctx)
	feed, err := t.server.gw.Watch(ctx, t.who)
	if err != nil {
		cancel()
		return err
	}
	t.following = true
	go func() {
		defer cancel()
		t.publishCards(feed)
	}()
	return nil
}

func (t *tenant) publishCards(feed iter.Seq[api.Change]) {
	for change := range feed {
		if t.stopIfAlone() {
			return
		}
		subject := cardsPrefix + change.Lane.Lane
		if !t.account.SubscriptionInterest(subject) {
			continue
		}
		for _, card := range change.Cards {
			if t.publish(subject, &card) {
				t.server.gw.Shown(t.who, card)
			}
		}
	}
	// The gateway ended the feed, so cards will be missed. Clients learn of that as they do of any
	// loss in NATS, by being disconnected, and list the cards when they are back.
	t.cancel()
}

func (t *tenant) stopIfAlone() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.following = t.account.NumLocalConnections() > 1 // one is the gateway's own
	return !t.following
}
