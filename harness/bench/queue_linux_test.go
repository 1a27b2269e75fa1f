package bench

import (
	"bytes"
	"context"
	"fmt"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/inturn-gateway/inturn/harness/rig"
	"github.com/inturn-gateway/inturn/lanes/api"
)

const queueLane = "queue"

func queueRef(ticket int) string { return api.Ref{Lane: queueLane, Ticket: uint64(ticket)}.String() }

// BenchmarkQueue times the approval of a lane's head. A new ticket replaces each one that ends, so
// the queue keeps its length.
func BenchmarkQueue(b *testing.B) {
	var files syscall.Rlimit
	check(b, syscall.Getrlimit(syscall.RLIMIT_NOFILE, &files))
	mostWaiting := int(min(files.Cur, 1<<20) * 9 / 10) // each has a connection
	for _, size := range []struct{ open, waiting int }{
		{10, 0}, {10, 5},
		{scaled(b, 1000), 0}, {scaled(b, 1000), scaled(b, 500)},
		{scaled(b, 10_000), 0}, {scaled(b, 10_000), min(scaled(b, 5000), mostWaiting)},
	} {
		b.Run(fmt.Sprintf("open=%d/waiting=%d", size.open, size.waiting), func(b *testing.B) {
			w := startWorld(b)
			enqueue := func(int) error {
				_, err := w.open(usual, queueLane)
				return err
			}
			check(b, spread(64, size.open-1, enqueue))
			defer w.keepWaiting(b, size.waiting)()
			head, approve := 0, w.httpFrontEnd().approve
			timeEach(b, func() error {
				if head++; head > 1 {
					if err := succeeded(w.agent().Ticket(w.ctx, queueRef(head-1), time.Minute)); err != nil {
						return err
					}
				}
				return enqueue(head)
			}, func() error { return approve(queueRef(head)) })
			reportMemory(b, w.Gateway)
		})
	}
}

// keepWaiting has an agent wait on each of the first count tickets, and move on as they end.
func (w world) keepWaiting(b *testing.B, count int) (stop func()) {
	ctx, cancel := context.WithCancel(w.ctx)
	var agents sync.WaitGroup
	for first := 1; first <= count; first++ {
		agents.Go(func() {
			for ticket := first; ctx.Err() == nil; ticket += count {
				if err := succeeded(w.agent().Ticket(ctx, queueRef(ticket), api.MaxWait)); err != nil && ctx.Err() == nil {
					b.Error(err)
					return
				}
			}
		})
	}
	stop = func() { cancel(); agents.Wait() }
	b.Cleanup(stop)
	check(b, rig.Await(ctx, "the agents to wait", func() (bool, error) {
		metrics, err := bodyOf(w.plainClient(rig.Reviewer).Get(w.URL + "/metrics"))
		return bytes.Contains(metrics, fmt.Appendf(nil, "\ninturn_waiters %d\n", count)), err
	}))
	return stop
}
