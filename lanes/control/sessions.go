package control

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/access"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/engine"
	"github.com/inturn-gateway/inturn/lanes/internal/problem"
	"github.com/inturn-gateway/inturn/projections/index"
)

// watchedSessions is how many sessions' processes are watched for their end.
const watchedSessions = 1024

// Sessions names the sessions of agents, and ends each one when its agent says so or its process is gone.
type Sessions struct {
	engine  *engine.Engine
	index   *index.Index
	keys    *events.Keys
	alive   func(events.Process) bool
	watched *lru.Cache[string, events.Process] // by id, the latest that name a process and have not ended
}

// NewSessions takes a function that reports false only for a process that is surely gone.
func NewSessions(e *engine.Engine, x *index.Index, keys *events.Keys, alive func(events.Process) bool) *Sessions {
	watched, _ := lru.New[string, events.Process](watchedSessions) // fails only for a size below 1
	return &Sessions{engine: e, index: x, keys: keys, alive: alive, watched: watched}
}

func (s *Sessions) id(agent, name string) string {
	return s.keys.Pseudonym("session", agent, name).String()
}

func (s *Sessions) idOf(who access.Caller) string { return s.id(who.Actor().Name, who.Session) }

// Find returns the id of the session that has this name. An agent, if given, says whose. Any other
// text is taken for an id already.
func (s *Sessions) Find(name, agent string) (id string, _ error) {
	agents := []string{agent}
	if agent == "" {
		for _, identity := range s.engine.Snapshot().Identities.All() {
			agents = append(agents, identity.Name)
		}
	}
	agents = slices.DeleteFunc(agents, func(agent string) bool { return s.index.SessionState(s.id(agent, name)) == "" })
	switch {
	case len(agents) == 0 || s.index.SessionState(name) != "":
		return name, nil
	case len(agents) > 1:
		return "", problem.BadInput("%s each have a session named %.200q; name the agent too", strings.Join(agents, " and "), name)
	default:
		return s.id(agents[0], name), nil
	}
}

// Of returns the session that a call is made in, or nil if the caller names none. It refuses a
// revoked session.
func (s *Sessions) Of(who access.Caller, snapshot *engine.Snapshot) (*events.Session, error) {
	if who.Session == "" {
		return nil, nil
	}
	err := problem.CheckText("the session's name", who.Session, api.MaxNameBytes)
	if p := who.Process; p != nil {
		err = cmp.Or(err, problem.CheckText("the process's executable", p.Executable, api.MaxNameBytes),
			problem.CheckText("the process's host", p.Host, api.MaxNameBytes))
	}
	session := &events.Session{ID: s.idOf(who), Name: who.Session, Process: who.Process}
	if err == nil && snapshot.Settings.RevokedSessions[session.ID] {
		err = api.Errorf(http.StatusForbidden, "a reviewer revoked this session; stop, and ask the person you work for")
	}
	return session, err
}

// Watch makes EndDead look at a session's process. It ignores a nil session.
func (s *Sessions) Watch(session *events.Session) {
	if session != nil && session.Process != nil {
		s.watched.Add(session.ID, *session.Process)
	}
}

// WatchLastRun watches the sessions that were active when the gateway last stopped.
func (s *Sessions) WatchLastRun(ctx context.Context) {
	earlier, _ := s.index.Sessions(ctx, access.Everything(), api.Page{Limit: watchedSessions}) // those missed only look active for longer
	for _, session := range slices.Backward(earlier.Sessions) {
		if session.State == api.SessionActive {
			s.Watch(&events.Session{ID: session.ID, Process: session.Process})
		}
	}
}

func (s *Sessions) dead(p *events.Process) bool { return p != nil && !s.alive(*p) }

// IsOver reports whether a grant to this session would come too late.
func (s *Sessions) IsOver(session *events.Session) bool {
	return s.dead(session.Process) || s.engine.FlushIndex() != nil || s.index.SessionState(session.ID) != api.SessionActive
}

// End ends the caller's session and its grants.
func (s *Sessions) End(who access.Caller) error { return s.end(s.idOf(who), who.Actor()) }

// EndIfDead ends the caller's session if its process is gone.
func (s *Sessions) EndIfDead(who access.Caller) error {
	if !s.dead(who.Process) {
		return nil
	}
	return s.end(s.idOf(who), engine.Self)
}

// EndDead ends the watched sessions whose process is gone.
func (s *Sessions) EndDead(ctx context.Context) error {
	for _, id := range s.watched.Keys() {
		if process, ok := s.watched.Peek(id); ok && ctx.Err() == nil && s.dead(&process) {
			if err := s.end(id, engine.Self); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *Sessions) end(id string, by lanes.Actor) error {
	if err := s.engine.FlushIndex(); err != nil {
		return problem.Unwritable(err)
	}
	if s.index.SessionState(id) == api.SessionActive {
		if err := s.engine.DoControl(engine.Command(lanes.Note{By: by, Kind: events.SessionEnded, Body: events.Body{Session: id}})); err != nil {
			return err
		}
	}
	s.watched.Remove(id)
	endGrants := lanes.EndGrants{By: by, Reason: "its session ended", Where: func(g lanes.Grant) bool { return g.Session == id }}
	var err error
	for l := range s.engine.Lanes() {
		if slices.ContainsFunc(l.Grants, endGrants.Where) {
			err = cmp.Or(err, s.engine.Do(s.engine.Context(), l.Name, engine.Command(endGrants)))
		}
	}
	return err
}

// CheckRevocable refuses an id that is not a session's.
func (s *Sessions) CheckRevocable(id string, snapshot *engine.Snapshot) error {
	for _, agent := range snapshot.Identities.All() {
		if agent.Pseudonym.String() == id {
			return api.Errorf(http.StatusConflict, "these are the calls of %s that name no session; revoke its token instead", agent.Name)
		}
	}
	if s.index.SessionState(id) == "" {
		return NoSession(id)
	}
	return nil
}

// NoSession is the refusal of an id that is no session's.
func NoSession(id string) error {
	return api.Errorf(http.StatusNotFound, "there is no session %.200q; `inturn sessions` lists their ids", id)
}
