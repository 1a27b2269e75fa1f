package gateway

import (
	"cmp"
	"context"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/access"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/control"
	"github.com/inturn-gateway/inturn/lanes/engine"
	"github.com/inturn-gateway/inturn/lanes/internal/problem"
)

// Sessions lists agent processes with their calls and grants, the newest first.
func (g *Gateway) Sessions(ctx context.Context, who Caller, page api.Page) (api.Sessions, error) {
	id, err := g.authorize(who, access.Sessions)
	if err != nil {
		return api.Sessions{}, err
	}
	sessions, err := g.freshIndex().Sessions(ctx, id.View, page)
	return sessions, problem.Unreadable(err)
}

// Session returns one session.
func (g *Gateway) Session(ctx context.Context, who Caller, id string) (api.Session, error) {
	caller, err := g.authorize(who, access.Sessions)
	if err != nil {
		return api.Session{}, err
	}
	session, err := g.freshIndex().Session(ctx, caller.View, id)
	if err == nil && session.ID == "" {
		return api.Session{}, control.NoSession(id)
	}
	return session, problem.Unreadable(err)
}

// EndSession ends the caller's session and its grants. Its open tickets stay as they are.
func (g *Gateway) EndSession(_ context.Context, who Caller) error {
	if err := g.Authorize(who, access.EndSession); err != nil {
		return err
	}
	if who.Session == "" {
		return problem.BadInput("the call names no session; send the %s header", api.SessionHeader)
	}
	return g.sessions.End(who)
}

// RevokeSession ends a session's grants, cancels its unsent tickets and refuses its later calls.
func (g *Gateway) RevokeSession(_ context.Context, who Caller, id string, r api.Reasoned) error {
	if err := g.Authorize(who, access.RevokeSession); err != nil {
		return err
	}
	_ = g.engine.FlushIndex() // so that a new session is found; without it, the older ones still are
	return g.changeSetting(who, access.RevokeSession, events.SessionRevoked, func(s *engine.Snapshot, _ *access.Identity) (events.Body, error) {
		return events.Body{Session: id, Reason: r.Reason}, cmp.Or(g.sessions.CheckRevocable(id, s), g.checkReason(who, r.Reason))
	})
}
