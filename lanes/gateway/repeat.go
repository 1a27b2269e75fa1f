package gateway

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"net/http"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/api"
)

// A client that times out retries at once, and its retry can overtake the news that it hung up. So
// a repeat of a call that has waited for shortestTimeout gives that news hangUpLag to arrive.
const (
	shortestTimeout = 100 * time.Millisecond
	hangUpLag       = 20 * time.Millisecond
)

// hashRequest is stored with a key, and knows the same request again under any configuration. A
// retry may reword its reason.
func hashRequest(req *api.Request) string {
	same := *req
	same.Reason, same.Timeout, same.JSON = "", 0, nil
	h := sha256.New()
	_ = json.MarshalWrite(h, &same, json.Deterministic(true), jsontext.AllowInvalidUTF8(true)) // strings and maps always encode
	body := req.JSON.Clone()
	if body.Compact() != nil { // routing refuses it later
		body = req.JSON
	}
	h.Write(body)
	return hex.EncodeToString(h.Sum(nil))
}

// joinKeyed joins the ticket that the admission's key names, if there is one.
func (s *submission) joinKeyed(ctx context.Context, id *identity, under *regime, a *events.Admission) error {
	doubt := s.admitting() // asked first: an append in doubt may be adopted at any moment
	ref, found := s.index.Keyed(id.Name, a.Key)
	if !found {
		return doubt
	}
	_, t, err := s.lookup(ctx, ref)
	switch {
	case err != nil:
		return err
	case t != nil && t.FreesKey():
		return doubt
	case t == nil || t.Admission().Asked != a.Asked && !s.retries(t, under):
		problem := api.Errorf(http.StatusConflict, "the key belongs to %s, which is another request; use a new key for a new request", ref)
		if t == nil {
			problem.Detail = "the key belongs to " + ref.String() + ", which the log has lost; check the target before you ask with a new key"
		}
		problem.Ref = ref.String()
		return problem
	}
	s.callers.enter(&s.waiter, ref)
	return s.join(ctx, ref)
}

// retries reports whether the request differs from a ticket's only as two tries of one call do.
func (s *submission) retries(t *lanes.Ticket, under *regime) bool {
	plan, err := under.config.Route(s.req)
	asked := &events.Admission{Call: plan.Call, Policy: plan.Policy, After: s.req.After}
	return err == nil && identify(t.Caller(), asked) == identify(t.Caller(), t.Admission())
}

// joinUnanswered joins a ticket of the same call that nobody waits for and whose final answer the
// agent has not had. Any other repeat is a new call.
func (s *submission) joinUnanswered(ctx context.Context, lane string, call callID) error {
	if err := s.admitting(); err != nil {
		return err
	}
	found, inDoubt := s.callers.claim(&s.waiter, lane, call, s.now())
	if !found {
		return nil
	}
	err := s.join(ctx, s.waiter.ref)
	s.inDoubt = inDoubt && s.joined
	return err
}

// join takes a ticket that the submission has begun to wait for, unless it is too late for that.
func (s *submission) join(ctx context.Context, ref api.Ref) error {
	_, t, err := s.lookup(ctx, ref)
	if t != nil && t.Admission().WhileConnected && !t.State.Settled() {
		if !s.options.WhileConnected {
			s.callers.takeOver(ref)
		}
		// The lane may send the ticket again, unless a commit that was under way has cancelled it.
		if err = s.do(ctx, ref.Lane, new(order)); err == nil {
			_, t, err = s.lookup(ctx, ref)
		}
	}
	if err != nil || t == nil || t.FreesKey() {
		s.callers.leave(&s.waiter)
		return err
	}
	s.ref, s.joined = ref, true
	return nil
}

// twinOf returns an open ticket of the draft's lane that makes the same call, or 0.
func (d *draft) twinOf(fingerprint string) uint64 {
	twin := d.runner.twins[fingerprint]
	for t := range d.lane.Tickets(d.runner.lane().LastTicket + 1) {
		if t.Admission().Fingerprint == fingerprint {
			twin = t.Number
		}
	}
	if d.lane.Ticket(twin) == nil {
		return 0
	}
	return twin
}
