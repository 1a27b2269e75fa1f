// Package floor does the least that the job allows. It syncs a blank record when a call is accepted,
// when it is approved (if it asks) and when it is answered, and keeps all else in memory.
package floor

import (
	"context"
	"errors"
	"path/filepath"
	"sync"

	"github.com/inturn-gateway/inturn/harness/peerbench/internal/wire"
)

// PerLane keeps a file for each lane in dir, and syncs each record by itself.
func PerLane(dir string) wire.Gateway {
	return newFloor(func(lane string) (journal, error) { return openPlain(filepath.Join(dir, lane)) })
}

// Shared keeps one file for all lanes, with group commit.
func Shared(path string) (wire.Gateway, error) {
	file, err := openPlain(path)
	shared := &grouped{plain: file}
	return newFloor(func(string) (journal, error) { return shared, nil }), err
}

type floor struct {
	open  func(lane string) (journal, error)
	mu    sync.Mutex
	tails map[string]*ticket // the last of each lane
	byRef sync.Map
}

type ticket struct {
	journal
	approved, done chan struct{}
	status         int
	err            error
}

func newFloor(open func(string) (journal, error)) *floor {
	return &floor{open: open, tails: map[string]*ticket{}}
}

// enqueue adds a ticket to a lane. turn is closed when the ticket is at the head.
func (f *floor) enqueue(lane string) (t *ticket, turn chan struct{}, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	ahead := f.tails[lane]
	if ahead == nil {
		ahead = &ticket{done: make(chan struct{})}
		close(ahead.done)
		if ahead.journal, err = f.open(lane); err != nil {
			return nil, nil, err
		}
	}
	t = &ticket{journal: ahead.journal, approved: make(chan struct{}), done: make(chan struct{})}
	f.tails[lane] = t
	return t, ahead.done, nil
}

func (f *floor) Submit(_ context.Context, c wire.Call) (string, error) {
	t, turn, err := f.enqueue(c.Lane)
	if err != nil {
		return "", err
	}
	if err := t.record(); err != nil {
		return "", err
	}
	f.byRef.Store(c.ID, t)
	go func() {
		defer close(t.done)
		if c.Ask {
			<-t.approved
		}
		<-turn
		t.status, t.err = wire.Send(context.Background(), c)
		t.err = errors.Join(t.err, t.record())
	}()
	return c.ID, nil
}

var errNoTicket = errors.New("no such ticket")

func (f *floor) Approve(_ context.Context, _, ref string) error {
	found, ok := f.byRef.Load(ref)
	if !ok {
		return errNoTicket
	}
	t := found.(*ticket)
	defer close(t.approved)
	return t.record()
}

func (f *floor) Wait(ctx context.Context, _, ref string) (int, error) {
	found, ok := f.byRef.LoadAndDelete(ref)
	if !ok {
		return 0, errNoTicket
	}
	t := found.(*ticket)
	select {
	case <-t.done:
		return t.status, t.err
	case <-ctx.Done():
		return 0, ctx.Err()
	}
}

func (f *floor) Call(ctx context.Context, c wire.Call) (int, error) {
	ref, err := f.Submit(ctx, c)
	if err != nil {
		return 0, err
	}
	return f.Wait(ctx, c.Lane, ref)
}
