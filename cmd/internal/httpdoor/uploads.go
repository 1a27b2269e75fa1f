package httpdoor

import (
	"io"
	"net/http"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/inturn-gateway/inturn/cmd/internal/decode"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/gateway"
)

const (
	// uploadBudget bounds the bytes of one caller's bodies that are still arriving.
	uploadBudget = 256 << 20
	// uploadOverhead is added to each, so that the budget bounds their number too.
	uploadOverhead = 256 << 10
)

// uploads reads request bodies, so that a caller who sends many of them slowly can use up neither
// the memory nor the connections of others.
type uploads struct {
	budgets sync.Map // a caller's name → *semaphore.Weighted
}

func (u *uploads) read(who gateway.Caller, r *http.Request) ([]byte, error) {
	size := r.ContentLength
	switch {
	case size == 0:
		return nil, nil
	case size > api.MaxRequestBytes:
		return nil, decode.TooLarge()
	case size < 0:
		size = api.MaxBodyBytes
	}
	budget := u.budget(who.Name)
	if !budget.TryAcquire(size + uploadOverhead) {
		return nil, api.Errorf(http.StatusTooManyRequests, "too many requests of %s are still arriving; finish those first", who.Name)
	}
	defer budget.Release(size + uploadOverhead)

	body, err := io.ReadAll(io.LimitReader(r.Body, api.MaxRequestBytes+1))
	switch {
	case err != nil:
		return nil, api.Errorf(http.StatusBadRequest, "the body did not arrive whole: %v; nothing was done, so send it again", err)
	case len(body) > api.MaxRequestBytes:
		return nil, decode.TooLarge()
	}
	return body, nil
}

func (u *uploads) budget(name string) *semaphore.Weighted {
	budget, ok := u.budgets.Load(name)
	if !ok {
		budget, _ = u.budgets.LoadOrStore(name, semaphore.NewWeighted(uploadBudget))
	}
	return budget.(*semaphore.Weighted)
}
