package projections

import (
	"maps"
	"slices"
	"time"

	"github.com/inturn-gateway/inturn/events"
)

// Settings is what reviewers and operators have set in the control lane. A Settings never
// changes; an event makes a new one. The zero value is that of a new gateway.
type Settings struct {
	Config          string                           // the SHA-256 of the configuration last recorded
	Tokens          map[string]events.Token          // those created at run time, by name
	RevokedTokens   map[string]bool                  // by SHA-256, whether created or configured
	RevokedAt       map[string]events.ID             // by name, the last event in which an admin revoked a token
	Rotated         map[string]events.Token          // by name, as the last rotation left each
	People          map[events.Account]events.Person // who have signed in through the OpenID provider
	Secrets         map[string]*events.Event         // the event that set each, by name
	RevokedSessions map[string]bool                  // by id
	Tools           map[string]*events.Tools         // as they were accepted, by target
	SignedOut       map[string]time.Time             // by id, when each sign-in that was ended would have run out
}

// IsSetting reports whether events of this kind in the control lane change the Settings.
func IsSetting(kind events.Kind) bool {
	switch kind {
	case events.Configured, events.TokenCreated, events.TokenRevoked, events.TokenConfirmed, events.SecretSet, events.SecretRemoved,
		events.SessionRevoked, events.ToolsAccepted, events.SignedOut, events.TokenRotated, events.PersonUpdated, events.Recovered, events.Restored:
		return true
	default:
		return false
	}
}

// After returns the settings as they stand after an event of the control lane.
func (s Settings) After(e *events.Event) Settings {
	switch e.Kind {
	case events.Configured:
		s.Config = e.Config
	case events.TokenCreated:
		token := *e.Token
		token.CreatedBy = e.Actor
		token.SetRoles(token.Roles...) // format 1 has none
		s.Tokens = with(s.Tokens, token.Name, token)
	case events.TokenRevoked:
		for _, hash := range e.Token.Hashes() {
			s.RevokedTokens = with(s.RevokedTokens, hash, true)
		}
		if e.Actor != "" { // the gateway may revoke one whose name has passed to another
			s.RevokedAt = with(s.RevokedAt, e.Token.Name, e.ID)
		}
		if s.Tokens[e.Token.Name].SHA256 == e.Token.SHA256 {
			s.Tokens = without(s.Tokens, e.Token.Name)
		}
	case events.TokenRotated:
		s.Rotated = with(s.Rotated, e.Token.Name, *e.Token)
	case events.PersonUpdated:
		s.People = with(s.People, e.Person.Account(), *e.Person)
	case events.TokenConfirmed:
		if token, found := s.Tokens[e.Token.Name]; found {
			token.Suspended = false
			s.Tokens = with(s.Tokens, token.Name, token)
		}
	case events.Restored:
		if e.LastTicket != 0 { // a restore in format 1 has no floor, and suspended nothing
			s.Tokens = suspended(s.Tokens)
		}
	case events.SecretSet:
		s.Secrets = with(s.Secrets, e.Secret.Name, e)
	case events.SecretRemoved:
		s.Secrets = without(s.Secrets, e.Secret.Name)
	case events.ToolsAccepted:
		s.Tools = with(s.Tools, e.Tools.Target, e.Tools)
	case events.SessionRevoked:
		s.RevokedSessions = with(s.RevokedSessions, e.Session, true)
	case events.SignedOut:
		s.SignedOut = with(s.SignedOut, e.SignIn.ID, e.SignIn.Until)
		maps.DeleteFunc(s.SignedOut, func(_ string, until time.Time) bool { return until.Before(e.Time) })
	case events.Recovered:
		s.Tokens = nil // the lost records may have revoked any of them
	}
	return s
}

// HasReplaced reports whether a rotation has replaced the secret with this SHA-256.
func (s Settings) HasReplaced(hash string) bool {
	for _, token := range s.Rotated {
		if slices.Contains(token.Replaced(), hash) {
			return true
		}
	}
	return false
}

func suspended(tokens map[string]events.Token) map[string]events.Token {
	next := maps.Clone(tokens)
	for name, token := range next {
		token.Suspended = true
		next[name] = token
	}
	return next
}

func with[K comparable, V any](m map[K]V, key K, value V) map[K]V {
	next := make(map[K]V, len(m)+1)
	maps.Copy(next, m)
	next[key] = value
	return next
}

func without[V any](m map[string]V, key string) map[string]V {
	next := maps.Clone(m)
	delete(next, key)
	return next
}
