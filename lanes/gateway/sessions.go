package gateway

import (
	"cmp"
	"context"
	"net/http"
	"slices"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/access"
	"github.com/inturn-gateway/inturn/lanes/api"
)

// watchedSessions is how many sessions' processes are watched for their end.
const watchedSessions = 1024

// liveSessions are the latest sessions that name a process and have not ended, by id.
type liveSessions struct {
	*lru.Cache[string, events.Process]
}

func newLiveSessions() liveSessions {
	cache, _ := lru.New[string, events.Process](watchedSessions) // fails only for a size below 1
	return liveSessions{cache}
}

func (l liveSessions) watch(s *events.Session) {
	if s != nil && s.Process != nil {
		l.Add(s.ID, *s.Process)
	}
}

func (g *Gateway) sessionID(who Caller) string {
	return g.parts.Keys.StandIn("session", who.identity.Name, who.Session).String()
}

// sessionOf returns the session that a call is made in, or nil if the caller names none.
func (g *Gateway) sessionOf(who Caller, under *regime) (*events.Session, error) {
	if who.Session == "" {
		return nil, nil
	}
	err := checkText("the session's name", who.Session, api.MaxNameBytes)
	if p := who.Process; p != nil {
		err = cmp.Or(err, checkText("the process's executable", p.Executable, api.MaxNameBytes), checkText("the process's host", p.Host, api.MaxNameBytes))
	}
	session := &events.Session{ID: g.sessionID(who), Name: who.Session, Process: who.Process}
	if err == nil && under.settings.RevokedSessions[session.ID] {
		err = api.Errorf(http.StatusForbidden, "a reviewer revoked this session; stop, and ask the person you work for")
	}
	return session, err
}

func (g *Gateway) gone(p *events.Process) bool { return p != nil && !g.parts.Alive(*p) }

// sessionOver reports whether a grant to this session would come too late.
func (g *Gateway) sessionOver(s *events.Session) bool {
	return g.gone(s.Process) || g.flush() != nil || g.index.SessionState(s.ID) != api.SessionActive
}

// EndSession ends the caller's session and its grants. Its open tickets stay as they are.
func (g *Gateway) EndSession(_ context.Context, who Caller) error {
	if _, err := g.allow(who, access.EndSession); err != nil {
		return err
	}
	if who.Session == "" {
		return badInput("the call names no session; send the %s header", api.SessionHeader)
	}
	return g.endSession(g.sessionID(who), who.actor())
}

func (g *Gateway) endSession(id string, by lanes.Actor) error {
	if err := g.flush(); err != nil {
		return unwritable(err)
	}
	if g.index.SessionState(id) == api.SessionActive {
		if err := g.control.do(command(lanes.Note{By: by, Kind: events.SessionEnded, Body: events.Body{Session: id}})); err != nil {
			return err
		}
	}
	g.sessions.Remove(id)
	ofSession := func(grant lanes.Grant) bool { return grant.Session == id }
	var err error
	for _, r := range g.runners.loaded() {
		if slices.ContainsFunc(r.lane().Grants, ofSession) {
			err = cmp.Or(err, g.do(g.life, r.name, command(lanes.EndGrants{By: by, Reason: "its session ended", Where: ofSession})))
		}
	}
	return err
}

// RevokeSession ends a session's grants, cancels its unsent tickets and refuses its later calls.
func (g *Gateway) RevokeSession(_ context.Context, who Caller, id string, r api.Reasoned) error {
	if err := g.allowIndexed(who, access.RevokeSession, ""); err != nil {
		return err
	}
	return g.set(who, access.RevokeSession, events.SessionRevoked, func(now *regime) (events.Body, error) {
		for _, agent := range now.byName {
			if agent.standIn.String() == id {
				return events.Body{}, api.Errorf(http.StatusConflict, "these are the calls of %s that name no session; revoke its token instead", agent.Name)
			}
		}
		if g.index.SessionState(id) == "" {
			return events.Body{}, api.Errorf(http.StatusNotFound, "there is no session %.200q; `inturn sessions` lists their ids", id)
		}
		return events.Body{Session: id, Reason: r.Reason}, g.checkReason(who, r.Reason)
	})
}

// watchEarlierSessions takes up the sessions that were active when the gateway last stopped.
func (g *Gateway) watchEarlierSessions() {
	earlier, _ := g.index.Sessions(g.life, api.Page{Limit: watchedSessions}) // those missed only look active for longer
	for _, s := range slices.Backward(earlier.Sessions) {
		if s.State == api.SessionActive {
			g.sessions.watch(&events.Session{ID: s.ID, Process: s.Process})
		}
	}
}

// endDeadSessions ends the sessions whose process is gone.
func (g *Gateway) endDeadSessions() error {
	for _, id := range g.sessions.Keys() {
		if process, ok := g.sessions.Peek(id); ok && g.life.Err() == nil && g.gone(&process) {
			if err := g.endSession(id, gatewayActor); err != nil {
				return err
			}
		}
	}
	return nil
}
