// Package notices tells webhooks and Slack of a new card, a card about to expire and a held lane.
//
// It reads the gateway's live feed as any reviewer's page does, so no receiver can delay a lane.
// A notice links to the card and decides nothing.
package notices

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/gateway"
)

// pollInterval is how often the configuration and the deadlines of cards are checked.
const pollInterval = time.Second

// processStart separates the cards of this run from those that an earlier one has told of.
var processStart = time.Now()

// Run sends notices until ctx ends. It follows the feed only while the configuration names a
// receiver. Links start with public_url, or else with baseURL.
func Run(ctx context.Context, gw *gateway.Gateway, baseURL string, logger *slog.Logger) {
	outbox := newOutbox(gw, baseURL, logger)
	defer outbox.close()
	ticker := time.NewTicker(pollInterval)
	defer ticker.Stop()

	for cards := newTracker(processStart); ; {
		if now := time.Now(); len(gw.Config().Notices) == 0 {
			cards = newTracker(now)
		} else if err := follow(ctx, gw, cards, outbox, ticker.C); err != nil && ctx.Err() == nil {
			logger.Debug("notices cannot follow the gateway", "error", err)
		}
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
	}
}

// follow returns when the feed ends or the last receiver is removed.
func follow(ctx context.Context, gw *gateway.Gateway, cards *tracker, outbox *outbox, ticks <-chan time.Time) error {
	var clock sync.WaitGroup
	defer clock.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()

	feed, err := gw.Watch(ctx, gw.Observer())
	if err != nil {
		return err
	}
	open, err := openCards(ctx, gw)
	if err != nil {
		return err
	}
	outbox.send(cards.reset(open))

	clock.Go(func() {
		defer stop()
		for len(gw.Config().Notices) > 0 {
			select {
			case <-ctx.Done():
				return
			case now := <-ticks:
				outbox.send(cards.expiring(now))
			}
		}
	})
	for change := range feed {
		outbox.send(cards.update(change.Cards))
	}
	return nil
}

func openCards(ctx context.Context, gw *gateway.Gateway) ([]ticketSummary, error) {
	var open []ticketSummary
	for page := (api.Page{}); ; {
		list, err := gw.Cards(ctx, gw.Observer(), "", page)
		if err != nil {
			return nil, err
		}
		for i := range list.Cards {
			open = append(open, summarize(&list.Cards[i]))
		}
		if page.Cursor = list.Next; page.Cursor == "" {
			return open, nil
		}
	}
}
