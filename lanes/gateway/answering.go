package gateway

import (
	"context"
	"net/http"
	"sync"

	"github.com/inturn-gateway/inturn/lanes/api"
)

const (
	// largeAnswers is how many large answers of one caller may be in memory on their way out. Its
	// next waits, before it is made, so a caller that does not read holds up only itself.
	largeAnswers = 32
	// largeChanges is the same for a caller's feeds, apart so that a stuck feed holds up no decision.
	largeChanges = 4
	// smallAnswer is the weight up to which an answer costs less than its connection.
	smallAnswer = 32 << 10
)

// permits is a counting semaphore. A nil one has no limit.
type permits chan struct{}

// take reports false if ctx ended while none was free.
func (s permits) take(ctx context.Context) bool {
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

func (s permits) free() {
	if s != nil {
		<-s
	}
}

// answering is one request, from its arrival at a door until its answer has left.
type answering struct {
	request context.Context

	mu   sync.Mutex
	held permits // where it has a permit, or nil
	over bool
}

type answeringKey struct{}

// Answering returns the context in which a door serves one request. The door calls done once the
// answer has left its memory; until then a large answer counts against its caller.
func Answering(ctx context.Context) (_ context.Context, done func()) {
	a := &answering{request: ctx}
	return context.WithValue(ctx, answeringKey{}, a), func() {
		a.mu.Lock()
		defer a.mu.Unlock()
		a.held.free()
		a.held, a.over = nil, true
	}
}

// holdAnswer waits until the caller may be given another large answer.
func holdAnswer(ctx context.Context, id *identity) error {
	a, _ := ctx.Value(answeringKey{}).(*answering)
	if a == nil {
		return nil
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.held != nil || a.over {
		return nil
	}
	if !id.answers.take(a.request) {
		return api.Errorf(http.StatusServiceUnavailable,
			"the request ended while earlier answers to %s were unread; if it was a call, look for its ticket before you repeat it", id.Name)
	}
	a.held = id.answers
	return nil
}

// releaseAnswer undoes holdAnswer, for an answer that is small or not yet due.
func releaseAnswer(ctx context.Context) {
	if a, _ := ctx.Value(answeringKey{}).(*answering); a != nil {
		a.mu.Lock()
		defer a.mu.Unlock()
		a.held.free()
		a.held = nil
	}
}
