package control

import (
	"context"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/events/mark"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/engine"
	"github.com/inturn-gateway/inturn/projections"
	"github.com/inturn-gateway/inturn/projections/index"
)

// Restore finds out whether the log has gone back in time, and then makes sure that what the lost
// part held does not happen again: a send, a ticket number, or a token that it revoked.
type Restore struct {
	Why string // this start follows a restore, or ""

	mark    *mark.File
	floor   uint64
	pending atomic.Bool
}

// DetectRestore compares the log with its mark, before anything is appended. restored says that the
// data folder itself tells of a restore.
func DetectRestore(ctx context.Context, m *mark.File, log events.Log, x *index.Index, restored bool, now time.Time) (_ *Restore, err error) {
	r := &Restore{mark: m, floor: m.Floor(progressOf(x), now)}
	switch {
	case restored:
		r.Why = "the data folder is marked as restored"
	case x.Meta(events.ControlLane).Restoring: // as by another node, whose mark this one does not see
		r.Why = "a restore was recorded and not finished"
	default:
		if r.Why, err = m.Compare(ctx, log); err != nil {
			return nil, err
		}
	}
	r.pending.Store(r.Why != "")
	if err := m.SetRestoring(r.Pending()); err != nil {
		return nil, err
	}
	if r.Pending() { // so that the floor outlasts a start that does not get to record it
		return r, m.Advance(mark.Progress{Ticket: r.floor}, revocationsOf(ctx, x)...)
	}
	return r, AdvanceMark(ctx, m, x)
}

func progressOf(x *index.Index) mark.Progress {
	return mark.Progress{Event: x.Through(), Ticket: x.HighestTicket()}
}

// AdvanceMark brings a mark as far as an index. That is for a mark that is new, or that has not seen
// the appends, as on a standby.
func AdvanceMark(ctx context.Context, m *mark.File, x *index.Index) error {
	return m.Advance(progressOf(x), revocationsOf(ctx, x)...)
}

func revocationsOf(ctx context.Context, x *index.Index) (revoked []mark.Revocation) {
	settings, _ := x.Settings(ctx) // with damage, what can be read still counts
	for hash := range settings.RevokedTokens {
		revoked = append(revoked, mark.Revocation{Token: hash})
	}
	for _, token := range settings.Rotated {
		revoked = append(revoked, mark.Replaced(&token)...)
	}
	for id := range settings.RevokedSessions {
		revoked = append(revoked, mark.Revocation{Session: id})
	}
	return revoked
}

// Pending reports whether there is a restore to record. After a start, that is so only while the
// control lane is damaged.
func (r *Restore) Pending() bool { return r.pending.Load() }

// WithRevocations adds to settings the revocations that the mark holds.
func (r *Restore) WithRevocations(s projections.Settings) projections.Settings {
	tokens, sessions := map[string]bool{}, map[string]bool{}
	for _, revoked := range r.mark.Revocations() {
		switch {
		case revoked.Token == "":
			sessions[revoked.Session] = true
		case !revoked.Replaced || !s.HasReplaced(revoked.Token): // if its rotation is lost, the old secret must not come back
			tokens[revoked.Token] = true
		}
	}
	maps.Copy(tokens, s.RevokedTokens)
	maps.Copy(sessions, s.RevokedSessions)
	s.RevokedTokens, s.RevokedSessions = tokens, sessions
	return s
}

// Record pauses the gateway, sets the floor, suspends the tokens made at run time, repeats the lost
// revocations, and treats each open ticket as possibly sent. It does nothing if no restore is pending.
func (r *Restore) Record(e *engine.Engine) error {
	if !r.Pending() {
		return nil
	}
	err := e.DoControl(&engine.Request{Decide: func(tx *engine.Tx) error {
		s := tx.Snapshot()
		tx.Try(lanes.NoteRestore{By: engine.Self, Floor: r.floor})
		for _, note := range lostRevocations(s, r.WithRevocations(s.Settings), s.Settings) {
			tx.Try(note)
		}
		return nil
	}})
	if err == nil {
		err = e.RecoverActive(lanes.Recover{By: engine.Self, Reason: "restored from a backup"})
	}
	if err == nil {
		err = r.mark.SetRestoring(false)
	}
	r.pending.Store(err != nil)
	return err
}

// lostRevocations returns the notes that record again what known has revoked and recorded lacks.
func lostRevocations(s *engine.Snapshot, known, recorded projections.Settings) (notes []lanes.Note) {
	const reason = "the log had lost this revocation"
	named := slices.AppendSeq(slices.Clone(s.Config.Tokens), maps.Values(recorded.Tokens))
	for _, hash := range slices.Sorted(maps.Keys(known.RevokedTokens)) {
		token := events.Token{SHA256: hash}
		if i := slices.IndexFunc(named, func(t events.Token) bool { return t.SHA256 == hash }); i >= 0 {
			token = named[i]
		}
		if !recorded.RevokedTokens[hash] {
			notes = append(notes, lanes.Note{By: engine.Self, Kind: events.TokenRevoked, Body: events.Body{Token: &token, Reason: reason}})
		}
	}
	for _, session := range slices.Sorted(maps.Keys(known.RevokedSessions)) {
		if !recorded.RevokedSessions[session] {
			notes = append(notes, lanes.Note{By: engine.Self, Kind: events.SessionRevoked, Body: events.Body{Session: session, Reason: reason}})
		}
	}
	return notes
}
