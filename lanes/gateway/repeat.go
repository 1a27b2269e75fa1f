package gateway

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"net/http"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/api"
)

const (
	// joinWindow is how long after it closed a ticket is still taken to be what a repeat means.
	joinWindow = time.Minute
	// joinLookBack is how many tickets are searched for an agent's newest when the lane was loaded
	// after it.
	joinLookBack = 64
)

// hashRequest tells whether two requests under one key are the same. What does not change the
// call is left out, so that a retry may reword its reason.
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

// joinKeyed joins the ticket that the admission's key already names, if there is one.
func (s *submission) joinKeyed(ctx context.Context, id *identity, a *events.Admission) error {
	doubt := s.admitting() // asked first: an append in doubt may be adopted at any moment
	ref, found := s.index.Keyed(id.Name, a.Key)
	if !found {
		return doubt
	}
	_, t, err := s.lookup(ctx, ref)
	if err != nil {
		return err
	}
	if t == nil || t.Admission().Asked != a.Asked {
		problem := api.Errorf(http.StatusConflict, "the key belongs to %s, which is another request; use a new key for a new request", ref)
		if t == nil {
			problem.Detail = "the key belongs to " + ref.String() + ", which the log has lost; check the target before you ask with a new key"
		}
		problem.Ref = ref.String()
		return problem
	}
	s.ref, s.joined = ref, true
	return nil
}

// joinNewest joins the agent's newest ticket in a lane if the admission repeats it.
func (s *submission) joinNewest(ctx context.Context, id *identity, lane string, a *events.Admission) error {
	if err := s.admitting(); err != nil || !s.exists(lane) {
		return err
	}
	t, err := s.newest(ctx, id, lane)
	if t == nil || t.Admission().Fingerprint != a.Fingerprint || !slices.Equal(t.Admission().After, a.After) {
		return err
	}
	if t.State.Open() || s.now().Sub(t.ChangedAt) < joinWindow {
		s.ref, s.joined = api.Ref{Lane: lane, Ticket: t.Number}, true
	}
	return nil
}

func (s *submission) newest(ctx context.Context, id *identity, lane string) (*lanes.Ticket, error) {
	r, err := s.runner(ctx, lane)
	if err != nil {
		return nil, err
	}
	r.mu.Lock()
	from, known := r.newest[id.Name]
	r.mu.Unlock()
	if l := r.lane(); !known && s.now().Sub(l.LastID.Timestamp()) < joinWindow {
		from = l.LastTicket
	}
	for back := range min(from, joinLookBack) {
		if _, t, err := s.lookup(ctx, api.Ref{Lane: lane, Ticket: from - back}); err != nil || t != nil && id.sees(t) {
			return t, err
		}
	}
	return nil, nil
}

// joinPendingRead joins a twin that is the agent's own read and still waits for a reviewer. Any
// later and its answer could be older than the repeat.
func (s *submission) joinPendingRead(twin *lanes.Ticket) bool {
	if s.joinRepeat && twin != nil && twin.Accepted.Read && twin.State == lanes.Pending && twin.Caller() == s.who.identity.Name {
		s.ref, s.joined = api.Ref{Lane: twin.Accepted.Lane, Ticket: twin.Number}, true
	}
	return s.joined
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
