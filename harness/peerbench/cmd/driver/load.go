package main

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/inturn-gateway/inturn/harness/peerbench/internal/wire"
)

type workload struct {
	name           string
	lanes, callers int
	ask            bool
}

var workloads = []workload{
	{"W1", 1, 1, false},
	{"W2", 1, 64, true},
	{"W3", 64, 64, true},
	{"W4", 1000, 256, true},
	{"W5", 64, 64, false},
}

const callTimeout = 60 * time.Second

var (
	lastID atomic.Int64
	pad    = strings.Repeat("x", 150) // makes a call about 200 bytes
)

func newCall(lane string, ask bool) wire.Call {
	return wire.Call{ID: fmt.Sprintf("c%d", lastID.Add(1)), Lane: lane, Ask: ask, Pad: pad}
}

// bench is one running peer and the target behind it.
type bench struct {
	gateway wire.Gateway
	target  *target
	procs   *procs
}

// do takes one call from submission to result.
func (b *bench) do(ctx context.Context, c wire.Call) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	if !c.Ask {
		status, err := b.gateway.Call(ctx, c)
		return b.served(c, status, err)
	}
	ref, err := b.gateway.Submit(ctx, c)
	if err != nil {
		return err
	}
	if err := b.gateway.Approve(ctx, c.Lane, ref); err != nil {
		return err
	}
	status, err := b.gateway.Wait(ctx, c.Lane, ref)
	return b.served(c, status, err)
}

// served checks a gateway's answer against what the target saw.
func (b *bench) served(c wire.Call, status int, err error) error {
	if err == nil && (status != http.StatusOK || b.target.count(c.ID) == 0) {
		return fmt.Errorf("%s: status %d after %d arrivals", c.ID, status, b.target.count(c.ID))
	}
	return err
}

type sample struct {
	latencies []time.Duration // of the calls that succeeded, sorted
	errors    int
	elapsed   time.Duration
}

// loop runs w's callers, each in a closed loop while more(n) holds, and lets their last calls end.
// n numbers the calls so that n below w.lanes touches each lane once.
func (b *bench) loop(ctx context.Context, w workload, more func(n int) bool) sample {
	var (
		s     sample
		mu    sync.Mutex
		wg    sync.WaitGroup
		start = time.Now()
	)
	for caller := range w.callers {
		wg.Go(func() {
			for n := caller; more(n) && ctx.Err() == nil; n += w.callers {
				c := newCall(fmt.Sprintf("%s-%d", strings.ToLower(w.name), n%w.lanes), w.ask)
				began := time.Now()
				err := b.do(ctx, c)
				took := time.Since(began)
				mu.Lock()
				if err == nil {
					s.latencies = append(s.latencies, took)
				} else if s.errors++; s.errors == 1 {
					log.Printf("%s: first error: %v", w.name, err)
				}
				mu.Unlock()
			}
		})
	}
	wg.Wait()
	s.elapsed = time.Since(start)
	slices.Sort(s.latencies)
	return s
}

func during(d time.Duration) func(int) bool {
	end := time.Now().Add(d)
	return func(int) bool { return time.Now().Before(end) }
}

func (s sample) percentile(p int) float64 {
	if len(s.latencies) == 0 {
		return 0
	}
	return millis(s.latencies[(len(s.latencies)-1)*p/100])
}

func millis(d time.Duration) float64 { return d.Seconds() * 1000 }

// measure touches each lane once, warms up for what is left of a second, then measures for d.
func (b *bench) measure(ctx context.Context, w workload, d time.Duration) []metric {
	warming := during(time.Second)
	touch := b.loop(ctx, w, func(n int) bool { return n < w.lanes })
	warm := b.loop(ctx, w, warming)
	before := b.procs.usage()
	s := b.loop(ctx, w, during(d))
	cpu := b.procs.usage().cpu - before.cpu
	return []metric{
		{"calls_per_s", float64(len(s.latencies)) / s.elapsed.Seconds()},
		{"p50_ms", s.percentile(50)},
		{"p99_ms", s.percentile(99)},
		{"errors", float64(touch.errors + warm.errors + s.errors)},
		{"violations", float64(b.target.takeViolations())},
		{"cpu_ms_per_call", millis(cpu) / float64(max(1, len(s.latencies)))},
		{"warmup_ms", millis(touch.elapsed)},
	}
}
