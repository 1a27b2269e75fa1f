package engine

import (
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/events/clock"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/internal/problem"
)

// reportWait is how long after a send the writer of a busy lane holds other requests, so that they
// share one sync with the target's answer.
const reportWait = time.Millisecond

// errEvicted means that a writer has left memory, and the lane needs a new one.
var errEvicted = errors.New("the lane's writer was evicted")

// writer is the one writer of a lane. It has no goroutine of its own: whoever brings a request while
// nobody writes does the writing, and requests that come meanwhile go together into the next commit.
type writer struct {
	engine *Engine
	name   string
	parked *parkedLane // what stood for the lane when this writer was made, or nil

	loading    sync.Mutex
	registered bool                       // by this writer; guarded by loading
	state      atomic.Pointer[lanes.Lane] // as of the last commit
	loaded     atomic.Bool                // only then may others use the writer

	reported     chan struct{} // holds a value once the report of the last send is in the queue
	preflighting atomic.Bool   // the target is being read before a send

	mu         sync.Mutex
	queue      []*Request
	writing    bool
	evicted    bool
	pins       int // how many need it to stay in memory
	lastUsed   time.Time
	settled    map[uint64]chan struct{} // by ticket, closed when it is next settled
	previewing semaphore                // made for the first preview

	// Only the goroutine that is writing touches these.
	head       events.Head
	validated  *Snapshot         // under which the unsent tickets were last revalidated
	inDoubt    *Tx               // appended with an error, and perhaps stored all the same
	blocked    map[uint64]bool   // tickets whose After has not succeeded yet
	duplicates map[string]uint64 // by fingerprint, the last open ticket with that call
	sentAt     time.Time         // of the last send with tickets queued behind it
	timer      *time.Timer
	wakeAt     time.Time
}

func newWriter(e *Engine, lane string, parked *parkedLane) *writer {
	return &writer{
		engine: e, name: lane, parked: parked, lastUsed: time.Now(), reported: make(chan struct{}, 1),
		settled: map[uint64]chan struct{}{}, blocked: map[uint64]bool{}, duplicates: map[string]uint64{},
	}
}

func (w *writer) lane() *lanes.Lane { return w.state.Load() }

// do carries out a request and returns once its events are synced.
func (w *writer) do(r *Request) error {
	r.done, r.err = make(chan struct{}), nil
	mustWrite, err := w.enqueue(r)
	if err != nil {
		return err
	}
	if mustWrite && w.writeBatch() {
		go w.writeAll()
	}
	<-r.done
	return r.err
}

// doWithRetry repeats a request for as long as the log cannot be written, so that a full disk loses
// no evidence.
func (w *writer) doWithRetry(r *Request) {
	for {
		if !problem.Is(w.do(r)) || w.engine.Damage(w.name) != "" || !clock.Sleep(w.engine.ctx, retryDelay) {
			return
		}
	}
}

// sync returns once the lane has done what is due.
func (w *writer) sync() error { return w.do(new(Request)) }

// post hands in a request and does not wait. It reports false if the writer was evicted.
func (w *writer) post(r *Request) bool {
	mustWrite, err := w.enqueue(r)
	if mustWrite {
		go w.writeAll()
	}
	return err == nil
}

func (w *writer) enqueue(r *Request) (mustWrite bool, _ error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.evicted {
		return false, errEvicted
	}
	w.queue = append(w.queue, r)
	if r.report && len(w.reported) == 0 {
		w.reported <- struct{}{}
	}
	mustWrite, w.writing = !w.writing, true
	return mustWrite, nil
}

func (w *writer) writeAll() {
	for more := true; more; {
		more = w.writeBatch()
	}
}

// writeBatch commits the queued requests, and reports whether the caller must go on writing because
// more have come.
func (w *writer) writeBatch() (more bool) {
	w.awaitReport()
	w.mu.Lock()
	batch := w.queue
	w.queue = nil
	w.mu.Unlock()

	taken := w.commit(batch)

	w.mu.Lock()
	if taken < len(batch) {
		w.queue = append(batch[taken:len(batch):len(batch)], w.queue...)
	}
	w.writing, w.lastUsed = len(w.queue) > 0, time.Now()
	more = w.writing
	w.mu.Unlock()
	for _, r := range batch[:taken] {
		if r.done != nil {
			close(r.done)
		}
	}
	return more
}

// expectReport is called before each send.
func (w *writer) expectReport() {
	if l := w.lane(); l.Head() != nil && l.Len() > 1 {
		if w.sentAt = time.Now(); len(w.reported) > 0 {
			<-w.reported
		}
	}
}

// awaitReport lets the queued requests share one sync with a quick target's answer. Otherwise the
// answer, and every ticket behind it, would wait for their sync first.
func (w *writer) awaitReport() {
	if left := reportWait - time.Since(w.sentAt); left > 0 {
		select {
		case <-w.reported:
		case <-time.After(left):
		}
		w.sentAt = time.Time{}
	}
}

// setTimer posts an empty request at a time, unless the timer will fire before then anyway.
func (w *writer) setTimer(at, now time.Time) {
	// Deadlines are by the wall clock and timers are not, so a long sleep is taken in parts.
	const longest = 30 * time.Second
	if at.IsZero() {
		return
	}
	after := min(at.Sub(now), longest)
	due := time.Now().Add(after)
	if time.Now().Before(w.wakeAt) && !due.Before(w.wakeAt) {
		return
	}
	if w.wakeAt = due; w.timer == nil {
		w.timer = time.AfterFunc(after, func() { w.post(new(Request)) })
	} else {
		w.timer.Reset(after)
	}
}
