package gateway

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/access"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/config"
	"github.com/inturn-gateway/inturn/projections"
)

// errRegimeChanged means that a call was routed under a regime that has since been replaced.
var errRegimeChanged = errors.New("the regime changed")

// SubmitOptions are a door's part in a submission.
type SubmitOptions struct {
	Wait time.Duration
	// JoinRepeat is for clients that resend freely: a write without a key that repeats the agent's
	// newest ticket in its lane, open or closed within the last minute, gets that ticket. A read
	// gets the agent's same read if that is still pending.
	JoinRepeat bool
}

// Submit gives a call its ticket, and then waits like Ticket. A refused call uses no number.
func (g *Gateway) Submit(ctx context.Context, who Caller, req *api.Request, o SubmitOptions) (api.Ticket, error) {
	id, err := g.allow(who, access.Submit)
	if err != nil {
		return api.Ticket{}, err
	}
	if o.Wait > 0 { // before the ticket, so that no refusal comes after it
		if err := g.quota.startWait(id.Name, &g.Config().Limits); err != nil {
			return api.Ticket{}, err
		}
		defer g.quota.endWait(id.Name)
	}
	s := submission{Gateway: g, who: who, req: req, joinRepeat: o.JoinRepeat}
	err = errRegimeChanged
	for errors.Is(err, errRegimeChanged) {
		err = s.place(context.WithoutCancel(ctx))
	}
	if err != nil {
		return api.Ticket{}, err
	}
	ticket, err := g.answer(ctx, id, s.ref, o.Wait)
	ticket.Joined = s.joined
	return ticket, err
}

// submission is one call on its way to a ticket.
type submission struct {
	*Gateway
	who        Caller
	req        *api.Request
	joinRepeat bool

	ref    api.Ref
	joined bool
}

func (s *submission) place(ctx context.Context) error {
	under := s.regime.Load()
	id, err := s.allow(s.who, access.Submit)
	if err = cmp.Or(err, checkReason(s.req.Reason), checkText("the key", s.req.Key, api.MaxNameBytes)); err != nil {
		return err
	}
	a := &events.Admission{Key: s.req.Key}
	if a.Key != "" { // before routing, which may have changed since the key was first used
		lock := s.repeats.of(id.Name, a.Key)
		lock.Lock()
		defer lock.Unlock()
		a.Asked = hashRequest(s.req)
		if err := s.joinKeyed(ctx, id, a); err != nil || s.joined {
			return err
		}
	}
	lane, err := s.route(ctx, id, under, a)
	if err != nil {
		return err
	}
	if s.joinRepeat && a.Key == "" && !a.Policy.Read {
		lock := s.repeats.of(id.Name, lane)
		lock.Lock()
		defer lock.Unlock()
		if err := s.joinNewest(ctx, id, lane, a); err != nil || s.joined {
			return err
		}
	}
	return s.admit(ctx, id, under, lane, a)
}

// route fills in an admission and returns its lane.
func (s *submission) route(ctx context.Context, id *identity, under *regime, a *events.Admission) (string, error) {
	plan, err := under.config.Route(s.req)
	if err != nil {
		return "", err
	}
	if !config.Permits(id.Token, plan.Call.Target, plan.Policy.Action) {
		return "", api.Errorf(http.StatusForbidden, "%s may not make this call; `inturn actions` lists what it may", id.Name)
	}
	a.Call, a.Policy, a.Fingerprint = plan.Call, plan.Policy, plan.Call.Fingerprint()
	if a.Session, err = s.sessionOf(s.who, under); err != nil {
		return "", err
	}
	a.After, err = s.checkAfter(ctx, id)
	return plan.Lane, err
}

func (s *submission) checkAfter(ctx context.Context, id *identity) (refs []string, _ error) {
	if len(s.req.After) > api.MaxAfter {
		return nil, badInput("after names %d tickets, and the limit is %d; name the last one of each lane", len(s.req.After), api.MaxAfter)
	}
	for _, name := range s.req.After {
		ref, err := api.ParseRef(name)
		if err != nil {
			return nil, err
		}
		if _, t, err := s.lookup(ctx, ref); err != nil {
			return nil, err
		} else if t == nil || !id.sees(t) {
			return nil, badInput("after names %s, which is not a ticket of yours; name only refs that you were given", ref)
		}
		if !slices.Contains(refs, ref.String()) {
			refs = append(refs, ref.String())
		}
	}
	return refs, nil
}

func (s *submission) admit(ctx context.Context, id *identity, under *regime, lane string, a *events.Admission) error {
	limits := &under.config.Limits
	admit := lanes.Admit{
		By: s.who.actor(), Reason: s.req.Reason, Admission: a,
		Request: s.parts.Keys.RequestStandIn(a.Fingerprint), Scope: s.scope(id, a),
	}
	weight := projections.EventWeight(&events.Event{Body: events.Body{Admission: a, Reason: s.req.Reason}})
	if err := cmp.Or(s.admitting(), s.quota.reserve(id.Name, lane, a, weight, limits)); err != nil {
		s.quota.release(a)
		return err
	}
	err := s.prepareLane(ctx, id, lane, limits, !admit.Scope.IsZero())
	if err == nil {
		err = s.do(ctx, lane, &order{decide: func(d *draft) error { return s.decide(d, under, admit) }})
	}
	if err != nil || s.joined {
		s.quota.release(a)
		return err
	}
	s.sessions.watch(a.Session)
	return nil
}

// decide runs in the lane's writer.
func (s *submission) decide(d *draft, under *regime, admit lanes.Admit) error {
	if d.regime != under {
		return errRegimeChanged
	}
	if a := admit.Admission; a.Key == "" {
		a.TwinOf = d.twinOf(a.Fingerprint)
		if s.joinPendingRead(d.lane.Ticket(a.TwinOf)) {
			return nil
		}
	}
	s.ref = api.Ref{Lane: d.lane.Name, Ticket: d.lane.LastTicket + 1}
	return d.do(admit)
}

// prepareLane registers a new lane, so that an auditor would miss it. For a call that a grant could
// cover, it first ends the grants of a session whose process is gone.
func (s *submission) prepareLane(ctx context.Context, id *identity, lane string, limits *config.Limits, grantable bool) error {
	if grantable && s.gone(s.who.Process) {
		if err := s.endSession(s.sessionID(s.who), gatewayActor); err != nil {
			return err
		}
	}
	if s.exists(lane) {
		return nil
	}
	if err := s.quota.openLane(id.Name, limits); err != nil {
		return err
	}
	return s.register(ctx, lane)
}

// scope stands for what a grant covers: this token and session, this action with these parameters,
// under this policy. It is zero for a call that no grant may cover.
func (s *submission) scope(id *identity, a *events.Admission) events.StandIn {
	p := &a.Policy
	if p.Approval != events.AskSession || a.Session == nil {
		return events.StandIn{}
	}
	parts := []string{id.SHA256, a.Session.ID, a.Call.Destination, p.Action, fmt.Sprint(p.Quorum, p.Reviewers, p.GrantFor)}
	for _, name := range slices.Sorted(maps.Keys(p.Params)) {
		parts = append(parts, name, p.Params[name])
	}
	return s.parts.Keys.StandIn("scope", parts...)
}
