package quota

import (
	"context"
	"net/http"
	"sync"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/api"
)

const (
	// SmallAnswer is the weight, in bytes, up to which an answer costs less than its connection.
	SmallAnswer = 32 << 10
	// largeAnswers is how many large answers of one caller may be in memory on their way out. Its
	// next waits, before it is made, so a caller that does not read holds up only itself.
	largeAnswers = 32
	// largeChanges is the same for a caller's feeds, apart so that a stuck feed holds up no decision.
	largeChanges = 4
)

// Unread bounds the large answers that each token's holder has not read yet. The process's own
// observer has no token, and no limit. The zero value is ready for use.
type Unread struct {
	byToken sync.Map // SHA-256 → *unreadOfToken
}

type unreadOfToken struct{ answers, changes semaphore }

func (u *Unread) of(token *events.Token) *unreadOfToken {
	if token.SHA256 == "" {
		return new(unreadOfToken)
	}
	found, ok := u.byToken.Load(token.SHA256)
	if !ok {
		found, _ = u.byToken.LoadOrStore(token.SHA256, &unreadOfToken{make(semaphore, largeAnswers), make(semaphore, largeChanges)})
	}
	return found.(*unreadOfToken)
}

// HoldChange waits until a caller's feed may be given another large change, and reports false if
// ctx ends first.
func (u *Unread) HoldChange(ctx context.Context, token *events.Token) (release func(), ok bool) {
	changes := u.of(token).changes
	return changes.release, changes.acquire(ctx)
}

// request lasts from its arrival at a front end until its answer has left.
type request struct {
	ctx context.Context

	mu   sync.Mutex
	held semaphore // the one that it has acquired, or nil
	done bool
}

type requestKey struct{}

// WithRequest returns the context in which one request is served. From HoldAnswer until done is
// called, its answer counts against its caller.
func WithRequest(ctx context.Context) (_ context.Context, done func()) {
	r := &request{ctx: ctx}
	return context.WithValue(ctx, requestKey{}, r), func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.held.release()
		r.held, r.done = nil, true
	}
}

// HoldAnswer waits until the caller may be given another large answer. It does nothing unless ctx
// comes from WithRequest.
func (u *Unread) HoldAnswer(ctx context.Context, token *events.Token) error {
	r, _ := ctx.Value(requestKey{}).(*request)
	if r == nil {
		return nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.held != nil || r.done {
		return nil
	}
	answers := u.of(token).answers
	if !answers.acquire(r.ctx) {
		return api.Errorf(http.StatusServiceUnavailable,
			"the request ended while earlier answers to %s were unread; if it was a call, look for its ticket before you repeat it", token.Name)
	}
	r.held = answers
	return nil
}

// ReleaseAnswer undoes HoldAnswer, for an answer that is small or not yet due.
func (*Unread) ReleaseAnswer(ctx context.Context) {
	if r, _ := ctx.Value(requestKey{}).(*request); r != nil {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.held.release()
		r.held = nil
	}
}

// semaphore is a counting semaphore. A nil one has no limit.
type semaphore chan struct{}

// acquire reports false if ctx ended while it was full.
func (s semaphore) acquire(ctx context.Context) bool {
	if s == nil {
		return true
	}
	select {
	case s <- struct{}{}:
		return true
	default:
	}
	select {
	case s <- struct{}{}:
		return true
	case <-ctx.Done():
		return false
	}
}

func (s semaphore) release() {
	if s != nil {
		<-s
	}
}
