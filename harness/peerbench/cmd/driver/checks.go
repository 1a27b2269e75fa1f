package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/inturn-gateway/inturn/harness/peerbench/internal/wire"
)

// checkTurns makes sure that a peer does the job before it is timed: a call approved early waits
// for the one ahead of it, and calls to a slow target do not overlap.
func (b *bench) checkTurns(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 15*time.Second)
	defer cancel()
	const lane = "turns"
	calls := []wire.Call{newCall(lane, true), newCall(lane, true)}
	refs := make([]string, len(calls))
	for i, c := range calls {
		var err error
		if refs[i], err = b.gateway.Submit(ctx, c); err != nil {
			return err
		}
	}
	if err := b.gateway.Approve(ctx, lane, refs[1]); err != nil {
		return err
	}
	time.Sleep(300 * time.Millisecond)
	if b.target.count(calls[0].ID)+b.target.count(calls[1].ID) > 0 {
		return errors.New("a call was sent before the head of its lane was approved")
	}
	if err := b.gateway.Approve(ctx, lane, refs[0]); err != nil {
		return err
	}
	for i, c := range calls {
		status, err := b.gateway.Wait(ctx, lane, refs[i])
		if err := b.served(c, status, err); err != nil {
			return fmt.Errorf("ticket %d: %w", i+1, err)
		}
	}
	var last string
	b.target.with(func() { last, b.target.hold = b.target.last[lane], 20*time.Millisecond })
	defer b.target.with(func() { b.target.hold = 0 })
	if last != calls[1].ID {
		return errors.New("calls arrived out of ticket order")
	}
	s := b.loop(ctx, workload{"slow", 1, 8, true}, func(n int) bool { return n < 16 })
	if v := b.target.takeViolations(); v+s.errors > 0 {
		return fmt.Errorf("slow target: %d violations, %d errors", v, s.errors)
	}
	return nil
}

// lostAnswer has the target apply a write and hang up, once, with another call queued behind it.
// It then watches, with no human stepping in.
func (b *bench) lostAnswer(ctx context.Context) ([]metric, error) {
	const watch = 4 * time.Second
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	lost, next := newCall("lost", false), newCall("lost", false)
	b.target.with(func() { b.target.lose = lost.ID })
	for _, c := range []wire.Call{lost, next} {
		if _, err := b.gateway.Submit(ctx, c); err != nil {
			return nil, err
		}
	}
	for more := during(watch); more(0) && b.target.count(next.ID) == 0; {
		time.Sleep(50 * time.Millisecond)
	}
	return []metric{
		{"lost_arrivals", float64(b.target.count(lost.ID))},
		{"next_released", float64(min(1, b.target.count(next.ID)))},
	}, nil
}
