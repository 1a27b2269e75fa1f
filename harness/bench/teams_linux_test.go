package bench

import (
	"fmt"
	"testing"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/client"
)

// BenchmarkLimitedReviewer times the lists of a reviewer who has 20 lanes. The tickets of other
// teams' lanes are pending too, and lie between theirs in the log and on both sides of them by name.
// The middle case tells the cost of the other lanes from that of a longer log.
func BenchmarkLimitedReviewer(b *testing.B) {
	const own = 20
	many := scaled(b, 100_000)
	for _, size := range [][2]int{{10, 10}, {10, many}, {many, many}} {
		lanes, others := size[0], size[1]
		b.Run(fmt.Sprintf("other-lanes=%d/tickets=%d", lanes, others), func(b *testing.B) {
			w := startWorld(b)
			every := max(1, others/own)
			check(b, spread(burstCallers, max(others, own), func(n int) (err error) {
				if n < others {
					_, err = w.open(usual, fmt.Sprint([]string{"account-", "zone-"}[n%2], n%lanes))
				}
				if err == nil && n%every == 0 && n/every < own {
					_, err = w.open(usual, fmt.Sprint("document-", n))
				}
				return err
			}))
			token, err := w.reviewer().CreateToken(w.ctx, api.NewToken{Name: "writer", Role: events.Reviewer, Lanes: []string{"document-*"}})
			check(b, err)
			writer, err := client.New(client.Options{URL: w.URL, Token: token.Token})
			check(b, err)
			b.Cleanup(writer.Close)
			timeList := func(name string, want int, list func() (int, error)) {
				b.Run(name, func(b *testing.B) {
					timeEach(b, nil, func() error {
						got, err := list()
						return wantCount(name, got, want, err)
					})
				})
			}
			timeList("activity", own, func() (int, error) { // before the cards, whose showing is an event
				page, err := writer.Activity(w.ctx, api.ActivityQuery{Latest: true})
				return len(page.Events), err
			})
			timeList("history", own, func() (int, error) {
				page, err := writer.History(w.ctx, api.HistoryQuery{})
				return len(page.Tickets), err
			})
			timeList("sessions", 1, func() (int, error) {
				page, err := writer.Sessions(w.ctx, api.Page{})
				return len(page.Sessions), err
			})
			timeList("lanes", own, func() (int, error) {
				page, err := writer.Lanes(w.ctx, api.Page{})
				return len(page.Lanes), err
			})
			timeList("cards", own, func() (int, error) {
				page, err := writer.Cards(w.ctx, "", api.Page{})
				return len(page.Cards), err
			})
		})
	}
}
