package bench

import (
	"fmt"
	"testing"

	"github.com/inturn-gateway/inturn/lanes/api"
)

// burstCallers is how many calls of a burst are under way at once, each on a connection of its own.
const burstCallers = 256

// BenchmarkLanes makes one call in each of many new lanes, as fast as the gateway takes them.
func BenchmarkLanes(b *testing.B) {
	for _, count := range []int{scaled(b, 10_000), scaled(b, 100_000)} {
		b.Run(fmt.Sprintf("lanes=%d/closed", count), func(b *testing.B) {
			w := startWorld(b)
			w.timeBurst(b, count, func(lane string) error { return w.call(usual, lane) })
			b.Run("rest", func(b *testing.B) { timeRest(b, w.Gateway) })
			b.Run("activity", func(b *testing.B) { w.timeActivity(b, api.ActivityQuery{}) })
			b.Run("start", w.timeStart)
			b.Run("rest-after-start", func(b *testing.B) { timeRest(b, w.Gateway) })
			b.Run("rebuild", w.timeRebuild)
		})
		b.Run(fmt.Sprintf("lanes=%d/pending", count), func(b *testing.B) {
			w := startWorld(b)
			w.timeBurst(b, count, func(lane string) error {
				_, err := w.open(usual, lane)
				return err
			})
			b.Run("cards", func(b *testing.B) {
				timeEach(b, nil, func() error {
					page, err := w.reviewer().Cards(w.ctx, "", api.Page{Limit: seeded})
					return wantCount("cards", len(page.Cards), seeded, err)
				})
			})
			b.Run("rest", func(b *testing.B) { timeRest(b, w.Gateway) })
			b.Run("start", w.timeStart)
			b.Run("rest-after-start", func(b *testing.B) { timeRest(b, w.Gateway) })
			b.Run("all-cards", func(b *testing.B) { timeEach(b, nil, func() error { return w.listAllCards(count) }) })
		})
	}
}

func (w world) listAllCards(want int) error {
	for page, got := (api.Page{Limit: api.MaxPageSize}), 0; ; {
		list, err := w.reviewer().Cards(w.ctx, "", page)
		if got, page.Cursor = got+len(list.Cards), list.Next; page.Cursor == "" {
			return wantCount("cards", got, want, err)
		}
	}
}

func (w world) timeBurst(b *testing.B, count int, call func(lane string) error) {
	b.Run("burst", func(b *testing.B) {
		for b.Loop() {
			reportPeaks(b, w.Gateway, func() error {
				return spread(burstCallers, count, func(n int) error { return call(fmt.Sprint("document-", n)) })
			})
		}
		b.ReportMetric(float64(count*b.N)/b.Elapsed().Seconds(), "lanes/s")
		b.ReportMetric(usageOf(b, w.PID()).cpu.Seconds(), "cpu-s")
	})
}
