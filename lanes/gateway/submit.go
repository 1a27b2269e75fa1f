package gateway

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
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
	// UnlessPending makes the wait a courtesy: it is left out for a ticket that needs a reviewer,
	// and for an agent that has too many waiting calls.
	UnlessPending bool
	// JoinRepeat is for clients that resend freely: a call without a key gets an earlier ticket of
	// the same call if nobody waits for that ticket and the agent has not had its final answer.
	JoinRepeat bool
	// WhileConnected is for callers that know nothing of tickets. In place of Wait, the call waits
	// until its context ends. From then on no attempt starts, and after api.HangUpGrace the ticket
	// is cancelled, unless a repeat has joined it.
	WhileConnected bool
}

// Submit gives a call its ticket, and then waits like Ticket. A refused call uses no number.
func (g *Gateway) Submit(ctx context.Context, who Caller, req *api.Request, o SubmitOptions) (api.Ticket, error) {
	id, err := g.allow(who, access.Submit)
	if err != nil {
		return api.Ticket{}, err
	}
	if req, err = g.withoutTokens(who, req); err != nil {
		return api.Ticket{}, err
	}
	began, wait := time.Now(), min(o.Wait, api.MaxWait)
	if o.WhileConnected {
		wait = math.MaxInt64
	}
	if wait > 0 { // before the ticket, so that no refusal comes after it
		switch err := g.quota.startWait(id.Name, &g.Config().Limits); {
		case err == nil:
			defer g.quota.endWait(id.Name)
		case o.UnlessPending:
			wait = 0
		default:
			return api.Ticket{}, err
		}
	}
	s := submission{Gateway: g, who: who, req: req, options: o, waiter: waiter{ctx: ctx, submitted: true}}
	defer g.callers.leave(&s.waiter)
	err = errRegimeChanged
	for errors.Is(err, errRegimeChanged) {
		err = s.place(context.WithoutCancel(ctx))
	}
	if err != nil {
		return api.Ticket{}, err
	}
	if o.UnlessPending {
		if _, t, _ := g.lookup(ctx, s.ref); t != nil && t.State == lanes.Pending { // answer reports a failed lookup
			wait = 0
		}
	}
	ticket, err := g.answer(ctx, id, s.ref, wait-time.Since(began))
	if ticket.Joined, ticket.JoinedInDoubt = s.joined, s.inDoubt; s.inDoubt {
		ticket.Note += " " + api.InDoubtNote
	}
	return ticket, err
}

// submission is one call on its way to a ticket.
type submission struct {
	*Gateway
	who     Caller
	req     *api.Request
	options SubmitOptions

	ref             api.Ref
	waiter          waiter
	joined, inDoubt bool
}

func (s *submission) place(ctx context.Context) error {
	under := s.regime.Load()
	id, err := s.allow(s.who, access.Submit)
	if err = cmp.Or(err, checkText("the reason", s.req.Reason, api.MaxReasonBytes), checkText("the key", s.req.Key, api.MaxNameBytes)); err != nil {
		return err
	}
	a := &events.Admission{Key: s.req.Key, WhileConnected: s.options.WhileConnected}
	if a.Key != "" { // before routing, which may have changed since the key was first used
		lock := s.repeats.of(id.Name, a.Key)
		lock.Lock()
		defer lock.Unlock()
		a.Asked = hashRequest(s.req)
		if err := s.joinKeyed(ctx, id, under, a); err != nil || s.joined {
			return err
		}
	}
	lane, err := s.route(ctx, id, under, a)
	if err != nil {
		return err
	}
	if s.options.JoinRepeat && a.Key == "" && (!a.Policy.Read || a.Policy.Approval != events.Allow) {
		call := identify(id.Name, a)
		if s.callers.waitedFor(call, shortestTimeout) {
			s.life.sleep(hangUpLag)
		}
		s.recall(ctx, lane)
		lock := s.repeats.of(id.Name, fmt.Sprint(call)) // the first try may still be on its way to a ticket
		lock.Lock()
		defer lock.Unlock()
		if err := s.joinUnanswered(ctx, lane, call); err != nil || s.joined {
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
	if err != nil {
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
	}
	s.ref = api.Ref{Lane: d.lane.Name, Ticket: d.lane.LastTicket + 1}
	s.callers.enter(&s.waiter, s.ref) // before any repeat, or the dispatcher, can see the ticket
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
