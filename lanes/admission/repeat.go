package admission

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"hash/maphash"
	"net/http"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/engine"
	"github.com/inturn-gateway/inturn/lanes/routing"
	"github.com/inturn-gateway/inturn/lanes/waiters"
)

// A client that times out retries at once, and its retry can overtake the news that it hung up. So
// a repeat of a call that has waited for shortestTimeout gives that news hangUpLag to arrive.
const (
	shortestTimeout = 100 * time.Millisecond
	hangUpLag       = 20 * time.Millisecond
)

// hashRequest is stored with a key, to recognise the same request under any configuration. A retry
// may reword its reason.
func hashRequest(req *api.Request) string {
	same := *req
	same.Reason, same.Timeout, same.JSON = "", 0, nil
	same.Traceparent, same.Tracestate = "", ""
	h := sha256.New()
	_ = json.MarshalWrite(h, &same, json.Deterministic(true), jsontext.AllowInvalidUTF8(true)) // strings and maps always encode
	body := req.JSON.Clone()
	if body.Compact() != nil { // routing refuses it later
		body = req.JSON
	}
	h.Write(body)
	return hex.EncodeToString(h.Sum(nil))
}

// joinByKey joins the ticket that the admission's key names, if there is one.
func (ad *Admitter) joinByKey(ctx context.Context, c *Call, a *events.Admission) (Result, error) {
	unavailable := ad.Engine.Accepting() // asked first: an append in doubt may be applied at any moment
	ref, found := ad.Index.Keyed(c.Identity.Name, a.Key)
	if !found {
		return Result{}, unavailable
	}
	_, t, err := ad.Engine.Ticket(ctx, ref)
	switch {
	case err != nil:
		return Result{}, err
	case t == nil:
		return Result{}, keyTaken(ref, "which the log has lost; check the target before you ask with a new key")
	case t.FreesKey():
		return Result{}, unavailable
	case t.Admission().Asked != a.Asked && !c.isRetryOf(t):
		return Result{}, keyTaken(ref, "which is another request; use a new key for a new request")
	}
	ad.Waiters.Enter(c.Waiter, ref)
	return ad.join(ctx, c, ref)
}

func keyTaken(ref api.Ref, explanation string) error {
	conflict := api.Errorf(http.StatusConflict, "the key belongs to %s, %s", ref, explanation)
	conflict.Ref = ref.String()
	return conflict
}

// isRetryOf reports whether the request differs from a ticket's only as two tries of one call do.
func (c *Call) isRetryOf(t *lanes.Ticket) bool {
	plan, err := c.Snapshot.Config.RouteFrom(c.Request, routing.Origin{Caller: t.Caller(), Time: t.Accepted.Time})
	asked := &events.Admission{Call: plan.Call, Policy: plan.Policy, After: c.Request.After}
	return err == nil && waiters.Identify(t.Caller(), asked) == waiters.Identify(t.Caller(), t.Admission())
}

// joinUnanswered joins a ticket of the same call that nobody waits for and whose final answer the
// agent has not had. Any other repeat is a new call.
func (ad *Admitter) joinUnanswered(ctx context.Context, c *Call, lane string, id waiters.CallID) (Result, error) {
	if err := ad.Engine.Accepting(); err != nil {
		return Result{}, err
	}
	ref, inDoubt, found := ad.Waiters.Join(c.Waiter, lane, id)
	if !found {
		return Result{}, nil
	}
	result, err := ad.join(ctx, c, ref)
	result.InDoubt = inDoubt && result.Joined
	return result, err
}

// join takes the ticket that the call's waiter has entered for, unless it is too late for that.
func (ad *Admitter) join(ctx context.Context, c *Call, ref api.Ref) (Result, error) {
	_, t, err := ad.Engine.Ticket(ctx, ref)
	if t != nil && t.Admission().WhileConnected && !t.State.Settled() {
		if !c.WhileConnected {
			ad.Waiters.Detach(ref)
		}
		// The lane may send the ticket again, unless a commit that was under way has cancelled it.
		if err = ad.Engine.Do(ctx, ref.Lane, new(engine.Request)); err == nil {
			_, t, err = ad.Engine.Ticket(ctx, ref)
		}
	}
	if err != nil || t == nil || t.FreesKey() {
		ad.Waiters.Leave(c.Waiter)
		return Result{}, err
	}
	return Result{Ref: ref, Joined: true}, nil
}

// stripedLocks are locks by name. Two names may share one, so a lock is held across a commit at most.
type stripedLocks [512]sync.Mutex

var stripeSeed = maphash.MakeSeed()

// lock returns the mutex for an agent's name, locked.
func (s *stripedLocks) lock(agent, name string) *sync.Mutex {
	mu := &s[maphash.Comparable(stripeSeed, [2]string{agent, name})%uint64(len(s))]
	mu.Lock()
	return mu
}
