package gateway

import (
	"context"
	"hash/maphash"
	"sync"
	"time"
)

// lifetime is a context that its holder can end.
type lifetime struct {
	context.Context
	end context.CancelFunc
}

func newLifetime(parent context.Context) lifetime {
	ctx, end := context.WithCancel(parent)
	return lifetime{ctx, end}
}

// sleep reports false if the lifetime ended first.
func (l lifetime) sleep(d time.Duration) bool {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
		return true
	case <-l.Done():
		return false
	}
}

// tasks is a set of goroutines that takes no more once someone waits for it.
type tasks struct {
	mu      sync.Mutex
	ending  bool
	running sync.WaitGroup
}

func (t *tasks) start(task func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.ending {
		t.running.Go(task)
	}
}

func (t *tasks) wait() {
	t.mu.Lock()
	t.ending = true
	t.mu.Unlock()
	t.running.Wait()
}

// stripes are locks by name. Two names may share one, so a lock is held across a commit at most.
type stripes [512]sync.Mutex

var stripeSeed = maphash.MakeSeed()

func (s *stripes) of(agent, name string) *sync.Mutex {
	return &s[maphash.Comparable(stripeSeed, [2]string{agent, name})%uint64(len(s))]
}
