package httpio

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/inturn-gateway/inturn/cmd/internal/decode"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/gateway"
)

const (
	// uploadBudget bounds the bytes of one caller's bodies that are arriving or not yet answered.
	uploadBudget = 256 << 20
	// uploadOverhead is added to each while it arrives, so that the budget bounds their number too.
	uploadOverhead = 256 << 10
	// smallUpload is the size up to which a body that has arrived costs less than its connection.
	smallUpload = 16 << 10
	// framing is room for what a client wraps around the chunks of a body.
	framing = 256 << 10
)

// Uploads reads request bodies, so that a caller who sends many of them, or sends them slowly, can
// use up neither the memory nor the connections of others.
type Uploads struct {
	budgets sync.Map // a caller's name → *semaphore.Weighted
}

// Read returns a request's body, which counts against its caller until the request is answered.
func (u *Uploads) Read(who gateway.Caller, r *http.Request) ([]byte, error) {
	return u.read(who, r, api.MaxRequestBytes, decode.TooLarge)
}

// ReadBare is Read for a body that is the call's own, and not JSON around it.
func (u *Uploads) ReadBare(who gateway.Caller, r *http.Request) ([]byte, error) {
	return u.read(who, r, api.MaxUploadBytes+framing, func() *api.Problem {
		return api.Errorf(http.StatusRequestEntityTooLarge, "the body is larger than %d MiB, the most that a target's max_body allows; send it in parts", api.MaxUploadBytes>>20)
	})
}

func (u *Uploads) read(who gateway.Caller, r *http.Request, limit int, tooLarge func() *api.Problem) ([]byte, error) {
	switch {
	case r.ContentLength == 0:
		return nil, nil
	case r.ContentLength > int64(limit):
		return nil, tooLarge()
	}
	budget, held := u.budget(who.Name), int64(0)
	defer func() { budget.Release(held) }()

	// A body that has not said its length takes its room step by step.
	step := r.ContentLength + 1
	if r.ContentLength < 0 {
		step = api.MaxBodyBytes
	}
	var body bytes.Buffer
	for cost, more := step+uploadOverhead, true; more; cost = step {
		if !budget.TryAcquire(cost) {
			return nil, api.Errorf(http.StatusTooManyRequests, "%s has too many request bodies that are still arriving or not yet answered; let those finish first", who.Name)
		}
		held += cost
		n, err := body.ReadFrom(io.LimitReader(r.Body, step))
		switch {
		case err != nil:
			return nil, api.Errorf(http.StatusBadRequest, "the body did not arrive whole: %v; nothing was done, so send it again", err)
		case body.Len() > limit:
			return nil, tooLarge()
		}
		more = n == step
	}
	if size := int64(body.Len()); size > smallUpload {
		held -= size
		context.AfterFunc(r.Context(), func() { budget.Release(size) })
	}
	return body.Bytes(), nil
}

func (u *Uploads) budget(name string) *semaphore.Weighted {
	budget, ok := u.budgets.Load(name)
	if !ok {
		budget, _ = u.budgets.LoadOrStore(name, semaphore.NewWeighted(uploadBudget))
	}
	return budget.(*semaphore.Weighted)
}
