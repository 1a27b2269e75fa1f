package main

import (
	"encoding/json"
	"io"
	"log"
	"net/http"
	"sync"
	"time"

	"github.com/inturn-gateway/inturn/harness/peerbench/internal/wire"
)

// target is the remote system. It counts a violation for each call that overlaps another in its
// lane or arrives again.
type target struct {
	mu         sync.Mutex
	arrivals   map[string]int // by call id
	inside     map[string]int // calls being served, by lane
	last       map[string]string
	violations int
	hold       time.Duration // how long each answer takes
	lose       string        // the call whose first answer is lost
}

func newTarget() *target {
	return &target{arrivals: map[string]int{}, inside: map[string]int{}, last: map[string]string{}}
}

func (t *target) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var c wire.Call
	if err := json.NewDecoder(r.Body).Decode(&c); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	t.mu.Lock()
	t.arrivals[c.ID]++
	t.inside[c.Lane]++
	t.last[c.Lane] = c.ID
	if c.ID != t.lose && (t.arrivals[c.ID] > 1 || t.inside[c.Lane] > 1) {
		t.violations++
		log.Printf("violation: %s is arrival %d, with %d in its lane", c.ID, t.arrivals[c.ID], t.inside[c.Lane])
	}
	hold, lost := t.hold, c.ID == t.lose && t.arrivals[c.ID] == 1
	t.mu.Unlock()

	time.Sleep(hold)
	t.with(func() { t.inside[c.Lane]-- })
	if lost {
		panic(http.ErrAbortHandler) // closes the connection without an answer
	}
	w.Header().Set("Content-Type", "application/json")
	_, _ = io.WriteString(w, `{"ok":true}`)
}

func (t *target) with(f func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	f()
}

func (t *target) count(id string) (n int) {
	t.with(func() { n = t.arrivals[id] })
	return n
}

// takeViolations returns how many there were since it was last called.
func (t *target) takeViolations() (n int) {
	t.with(func() { n, t.violations = t.violations, 0 })
	return n
}
