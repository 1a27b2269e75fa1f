package bench

import (
	"bufio"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/inturn-gateway/inturn/harness/rig"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/client"
)

// pageEvents is the size of the Activity pages that are timed.
const pageEvents = 100

// BenchmarkHistory compares gateways that have closed many tickets with a new one.
func BenchmarkHistory(b *testing.B) {
	for _, tickets := range []int{0, scaled(b, 100_000), scaled(b, 1_000_000)} {
		b.Run(fmt.Sprint("tickets=", tickets), func(b *testing.B) {
			w := worldWithHistory(b, tickets).start(b)
			b.Run("start/stopped", w.timeStart)
			b.Run("rest", func(b *testing.B) { timeRest(b, w.Gateway) })
			w.timeDailyWork(b)
			w.timeSearches(b)
			b.Run("start/killed", w.timeStartAfterKill)
			b.Run("rebuild", w.timeRebuild)
		})
	}
}

func (w world) timeStart(b *testing.B) { w.timeStartAfter(b, w.Stop) }

// timeStartAfter also reports the CPU time of the last start, which other work on the machine
// changes far less.
func (w world) timeStartAfter(b *testing.B, end func() error) {
	timeEach(b, end, func() error { return w.Start(w.ctx) })
	b.ReportMetric(usageOf(b, w.PID()).cpu.Seconds(), "cpu-s")
}

// timeStartAfterKill kills a gateway that has just been busy, so that its index is behind.
func (w world) timeStartAfterKill(b *testing.B) {
	w.timeStartAfter(b, func() error {
		defer w.Kill()
		return spread(64, 3000, func(n int) error { return w.call(usual, historyLane(n)) })
	})
}

// timeDailyWork times what should cost the same at any age.
func (w world) timeDailyWork(b *testing.B) {
	lane := historyLane(0)
	for range pageEvents / eventsPerCall {
		check(b, w.call(usual, lane))
	}
	b.Run("call/busy-lane", func(b *testing.B) { timeEach(b, nil, func() error { return w.call(usual, lane) }) })
	b.Run("call/resting-lane", func(b *testing.B) {
		n := 0
		timeEach(b, nil, func() error { n++; return w.call(usual, historyLane(n)) })
	})

	var last api.Ticket
	for range seeded {
		var err error
		last, err = w.open(usual, lane)
		check(b, err)
	}
	b.Run("cards", func(b *testing.B) {
		timeEach(b, nil, func() error {
			count, err := w.httpFrontEnd().cards(lane)
			return wantCount("cards", count, seeded, err)
		})
	})
	b.Run("open-tickets", func(b *testing.B) {
		timeEach(b, nil, func() error {
			page, err := w.agent().Tickets(w.ctx, "open", api.Page{})
			return wantCount("tickets", len(page.Tickets), seeded, err)
		})
	})
	_, err := w.reviewer().RejectRange(w.ctx, lane, api.Range{From: last.Ticket - seeded + 1, To: last.Ticket})
	check(b, err)

	b.Run("activity/latest", func(b *testing.B) { w.timeActivity(b, api.ActivityQuery{Latest: true}) })
	b.Run("activity/lane", func(b *testing.B) { w.timeActivity(b, api.ActivityQuery{Lane: lane}) })
	b.Run("activity/oldest", func(b *testing.B) { w.timeActivity(b, api.ActivityQuery{}) })
}

func (w world) timeActivity(b *testing.B, query api.ActivityQuery) {
	query.Limit = pageEvents
	timeEach(b, nil, func() error {
		page, err := w.reviewer().Activity(w.ctx, query)
		return wantCount("events", len(page.Events), pageEvents, err)
	})
}

// timeSearches looks for a text that only a recent ticket holds: for the first page, and to the end.
func (w world) timeSearches(b *testing.B) {
	const later = 1000
	request := usual.request(allow, historyLane(0))
	request.Reason = "for " + rand.Text() + "@example.com"
	check(b, succeeded(w.agent().Submit(w.ctx, request, client.SubmitOptions{Wait: time.Minute})))
	check(b, spread(64, later, func(n int) error { return w.call(usual, historyLane(n)) }))
	search := func(toTheEnd bool) error {
		for query, found := (api.HistoryQuery{Text: request.Reason}), 0; ; {
			page, err := w.reviewer().History(w.ctx, query)
			if found, query.Cursor = found+len(page.Tickets), page.Next; page.Next == "" || !toTheEnd {
				return wantCount("tickets", found, 1, err)
			}
		}
	}
	b.Run("search/recent", func(b *testing.B) { timeEach(b, nil, func() error { return search(false) }) })
	b.Run("search/all", func(b *testing.B) {
		before := usageOf(b, w.PID()).cpu
		timeEach(b, nil, func() error { return search(true) })
		b.ReportMetric((usageOf(b, w.PID()).cpu-before).Seconds()/float64(b.N), "cpu-s")
	})
}

// timeRebuild runs serve itself, as the rig would not wait so long. It leaves the gateway stopped.
func (w world) timeRebuild(b *testing.B) {
	check(b, w.Stop())
	for b.Loop() {
		check(b, os.RemoveAll(w.indexPath()))
		var log strings.Builder
		serve := w.Command(w.ctx, rig.Reviewer, "serve", "--json", "--config", w.ConfigPath())
		serve.Stderr = &log
		stdout, err := serve.StdoutPipe()
		start := time.Now()
		check(b, errors.Join(err, serve.Start()))
		if _, err := bufio.NewReader(stdout).ReadString('\n'); err != nil {
			b.Fatal(serve.Wait(), log.String())
		}
		b.ReportMetric(float64(time.Since(start)), "ns/op")
		used := usageOf(b, serve.Process.Pid)
		b.ReportMetric(used.cpu.Seconds(), "cpu-s")
		b.ReportMetric(float64(used.VmHWM)/megabyte, "peak-rss-MB")
		check(b, errors.Join(serve.Process.Signal(syscall.SIGTERM), serve.Wait()))
		b.ReportMetric(float64(strings.Count(log.String(), "rebuilding the index")), "progress-lines")
	}
}
