package index

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/access"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/projections"
)

// A session's row keeps this many of its latest refs, and of its latest processes.
const recentCalls, recentProcesses = 10, 10

func (w *writer) sessions(entries []added) {
	rows, pseudonyms := map[list]*sessionRow{}, map[events.Process]events.Pseudonym{}
	for i := range entries {
		e := &entries[i]
		if e.kind != events.Accepted && (e.ticket != 0 || e.session == "") {
			continue
		}
		l := e.sessionList()
		if rows[l] == nil {
			rows[l] = decode[sessionRow](w.get(sessionsBucket, []byte(l.sessionID())))
		}
		if rows[l] == nil && e.kind == events.Accepted {
			rows[l] = &sessionRow{Start: e.id, First: api.Ref{Lane: e.lane, Ticket: e.ticket}, FirstCall: e.time, Agent: e.caller}
			w.put(startsBucket, e.id[:], []byte(l.sessionID()))
		}
		if rows[l] != nil {
			rows[l].take(e)
		}
		if p := e.process; p != nil && e.kind == events.Accepted {
			if pseudonyms[*p].IsZero() {
				pseudonyms[*p] = w.key.Pseudonym("process", fmt.Sprint(p.PID, p.Started.UnixMilli(), p.Verified), p.Executable, p.Host)
			}
			rows[l].credit(pseudonyms[*p], api.Ref{Lane: e.lane, Ticket: e.ticket})
		}
	}
	byID := map[string]*sessionRow{}
	for l, row := range rows {
		if row != nil {
			byID[l.sessionID()] = row
		}
	}
	for _, id := range slices.Sorted(maps.Keys(byID)) {
		w.putRow(sessionsBucket, id, byID[id])
	}
}

func (r *sessionRow) take(e *added) {
	state := api.SessionActive
	switch e.kind {
	case events.SessionEnded:
		state = api.SessionEnded
	case events.SessionRevoked:
		state = api.SessionRevoked
	default:
		r.LastCall, r.Calls = e.time, r.Calls+1
		r.Recent = append(r.Recent[max(0, len(r.Recent)+1-recentCalls):], api.Ref{Lane: e.lane, Ticket: e.ticket})
	}
	if r.State != api.SessionRevoked {
		r.State = state
	}
}

// credit counts a call for the process that made it.
func (r *sessionRow) credit(process events.Pseudonym, call api.Ref) {
	if i := slices.IndexFunc(r.Processes, func(p processRow) bool { return p.Pseudonym == process }); i >= 0 {
		r.Processes[i].Calls++
	} else {
		r.Processes = append(r.Processes[max(0, len(r.Processes)+1-recentProcesses):], processRow{process, call, 1})
	}
}

// SessionState returns the state of a session, or "" if it has made no call.
func (x *Index) SessionState(id string) api.SessionState {
	if row := decode[sessionRow](x.get(sessionsBucket, []byte(id))); row != nil {
		return row.State
	}
	return ""
}

func (x *Index) sessionIsOf(tx reader, id, agent string) bool {
	row := decode[sessionRow](tx.get(sessionsBucket, []byte(id)))
	return row != nil && x.key != nil && row.Agent == x.key.ActorPseudonym(agent)
}

// Sessions returns a page of the sessions that a view sees, the newest first.
func (x *Index) Sessions(ctx context.Context, v access.View, page api.Page) (api.Sessions, error) {
	before, err := parseCursor(page.Cursor)
	if err != nil {
		return api.Sessions{}, err
	}
	grants, err := x.grants(ctx, v)
	if err != nil {
		return api.Sessions{}, err
	}
	if !v.AllLanes() {
		return x.limitedSessions(ctx, v, before, page.Size(), grants)
	}
	list := api.Sessions{Sessions: []api.Session{}}
	for _, id := range x.sessionsBefore(before, page.Size()+1) {
		if len(list.Sessions) == page.Size() {
			list.Next = before.String()
			break
		}
		row := decode[sessionRow](x.get(sessionsBucket, []byte(id)))
		if row == nil {
			continue
		}
		s, err := x.session(ctx, id, row)
		if err != nil {
			return api.Sessions{}, err
		}
		s.Grants = grants[id]
		list.Sessions, before = append(list.Sessions, s), row.Start
	}
	return list, nil
}

// Session returns one session, or the zero value if it has made no call that the view sees.
func (x *Index) Session(ctx context.Context, v access.View, id string) (api.Session, error) {
	grants, err := x.grants(ctx, v)
	if err != nil {
		return api.Session{}, err
	}
	if !v.AllLanes() {
		s, err := x.limitedSession(ctx, v, id)
		if s == nil {
			return api.Session{}, err
		}
		s.Grants = grants[id]
		return s.Session, err
	}
	s, err := x.sessionWithID(ctx, id)
	s.Grants = grants[id]
	return s, err
}

func (x *Index) sessionWithID(ctx context.Context, id string) (api.Session, error) {
	row := decode[sessionRow](x.get(sessionsBucket, []byte(id)))
	if row == nil {
		return api.Session{}, nil
	}
	return x.session(ctx, id, row)
}

func (x *Index) sessionsBefore(before events.ID, n int) []string {
	return view(x, func(tx reader) (ids []string) {
		for _, id := range tx.newestBefore(startsBucket, nil, before) {
			if ids = append(ids, string(id)); len(ids) == n {
				break
			}
		}
		return ids
	})
}

// session completes a row with what is sealed in the first call of the session and of each process.
func (x *Index) session(ctx context.Context, id string, row *sessionRow) (api.Session, error) {
	s := api.Session{ID: id, State: row.State, FirstCall: row.FirstCall, LastCall: row.LastCall, Calls: row.Calls}
	for _, ref := range row.Recent {
		s.Recent = append(s.Recent, ref.String())
	}
	t, err := x.Ticket(ctx, row.First)
	if t == nil {
		return s, events.IgnoreDamage(err)
	}
	s.Agent = t.Caller()
	if a := t.Admission(); a != nil && a.Session != nil {
		s.Name, s.Process = a.Session.Name, a.Session.Process
	}
	for _, p := range row.Processes {
		first := t
		if p.First != row.First {
			if first, err = x.Ticket(ctx, p.First); events.IgnoreDamage(err) != nil {
				return s, err
			}
		}
		if process := processOf(first); process != nil {
			s.Processes = append(s.Processes, api.SessionProcess{Process: *process, Calls: p.Calls})
		}
	}
	return s, nil
}

func processOf(t *lanes.Ticket) *events.Process {
	if t == nil || t.Admission() == nil || t.Admission().Session == nil {
		return nil
	}
	return t.Admission().Session.Process
}

// grants returns the standing grants, by session.
func (x *Index) grants(ctx context.Context, v access.View) (map[string][]api.Grant, error) {
	all, err := x.Grants(ctx, v)
	bySession := map[string][]api.Grant{}
	for _, g := range all {
		bySession[g.Session] = append(bySession[g.Session], g)
	}
	return bySession, err
}

// Grants returns the standing grants whose tickets a view sees whole, by lane.
func (x *Index) Grants(ctx context.Context, v access.View) ([]api.Grant, error) {
	all := []api.Grant{}
	for _, lane := range x.activeIn(v) {
		for _, g := range x.Meta(lane).Grants {
			t, err := x.Ticket(ctx, api.Ref{Lane: lane, Ticket: g.Ticket})
			made, madeErr := x.events(ctx, lane, []uint64{g.Position})
			if err := cmp.Or(events.IgnoreDamage(err), events.IgnoreDamage(madeErr)); err != nil {
				return nil, err
			}
			if t != nil && v.Of(t) == access.Whole && t.Admission() != nil && len(made) > 0 {
				all = append(all, projections.Grant(g, t, made[0]))
			}
		}
	}
	return all, nil
}
