package config

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"
	"time"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/access"
	"github.com/inturn-gateway/inturn/lanes/config/yamlfile"
)

// guessableBelow is the length under which a token earns a warning.
const guessableBelow = 20

func (at location) tokens(file *configFile) {
	for _, name := range names(file.Agents) {
		at, agent := at.in("agents").in(name), file.Agents[name]
		at.in("targets").Known("target", agent.Targets, names(file.Targets))
		at.in("actions").Known("action", agent.Actions, names(file.Actions))
		at.token(events.Token{Name: name, Role: events.Agent, Targets: agent.Targets, Actions: agent.Actions, Expires: at.expiry(agent.Expires)}, &agent.Token)
	}
	for _, name := range names(file.Reviewers) {
		at, reviewer := at.in("reviewers").in(name), file.Reviewers[name]
		if reviewer.Roles == nil && len(file.Reviewers) == 1 {
			reviewer.Roles = events.ReviewerRoles()
		}
		token := events.Token{Name: name, Role: events.Reviewer, Lanes: at.lanes(reviewer.Lanes), Subject: reviewer.Subject, Expires: at.expiry(reviewer.Expires)}
		token.SetRoles(reviewer.Roles...)
		for i := range at.config.Groups {
			if g := &at.config.Groups[i]; slices.Contains(g.Members, name) {
				token = g.Join(token)
			}
		}
		switch {
		case reviewer.Subject != "" && file.OIDC == nil:
			at.in("oidc_subject").Errorf("the file names no OpenID provider; add oidc with its issuer and client_id, or remove this key")
		case reviewer.Token == nil && reviewer.Subject == "":
			at.Errorf(`the key "token" is missing; add it, or oidc_subject for someone who only signs in`)
		case reviewer.Token == nil:
			at.Refuse("is about a token, and this reviewer has none", "expires")
		}
		at.token(token, reviewer.Token)
		if at.in("token").Has("file") {
			at.in("token").Warnf("an agent that can read this file can approve its own calls; keep only the token's sha256")
		}
	}
	if len(file.Reviewers) > 0 {
		at.in("reviewers").missingRoles(names(file.Reviewers)[0])
	}
	slices.SortFunc(at.config.Tokens, func(a, b events.Token) int { return cmp.Compare(a.Name, b.Name) })
}

// missingRoles warns of work that no reviewer may do, and suggests one who could.
func (at location) missingRoles(example string) {
	const fix = "give one the role, as in %s: {token: …, roles: [review, admin]}"
	if !access.Anyone(at.config.Callers(), access.CreateToken) {
		at.Warnf("no reviewer has the role admin, so nobody can manage tokens or secrets, back up or recover; "+fix, example)
	}
	if !access.Anyone(at.config.Callers(), access.Approve) {
		at.Warnf("no reviewer has the role review, so there may be nobody to approve a call; "+fix, example)
	}
}

// expiry reads the key expires below this location. A date means its start, in UTC.
func (at location) expiry(text string) time.Time {
	for _, layout := range []string{time.RFC3339, time.DateOnly} {
		if moment, err := time.Parse(layout, text); err == nil {
			return moment.UTC()
		}
	}
	if text != "" {
		at.in("expires").Errorf("%q is not a date or a time; write it as 2027-06-01 or 2027-06-01T12:00:00Z", text)
	}
	return time.Time{}
}

func (at location) token(t events.Token, file *tokenFile) {
	at.Name(t.Name)
	if file != nil {
		t.SHA256 = at.in("token").tokenHash(*file)
	}
	for _, other := range at.config.Tokens {
		switch {
		case other.Name == t.Name:
			at.Errorf("an agent has this name too, and nobody may both ask and decide; rename one")
		case other.SHA256 == t.SHA256 && t.SHA256 != "":
			at.in("token").Errorf("%s %s has the same token; give each its own", other.Role, other.Name)
		case other.Subject == t.Subject && t.Subject != "":
			at.in("oidc_subject").Errorf("%s has the same subject, and one person is one reviewer; keep one entry", other.Name)
		}
	}
	at.config.Tokens = append(at.config.Tokens, t)
}

// tokenHash returns "" after reporting why there is none.
func (at location) tokenHash(file tokenFile) string {
	if yamlfile.Count(file.Env != "", file.File != "", file.SHA256 != "") != 1 {
		at.Errorf("name one place for the token: {sha256: HEX}, {env: NAME} or {file: PATH}")
		return ""
	}
	if file.SHA256 != "" {
		if sum, err := hex.DecodeString(file.SHA256); err != nil || len(sum) != sha256.Size {
			at.in("sha256").Errorf(`expected 64 hex digits; get them from: printf %%s "$TOKEN" | sha256sum`)
			return ""
		}
		return strings.ToLower(file.SHA256)
	}
	source := Secret{Env: file.Env, File: file.File}
	at.Secret(&source)
	value, _ := source.Value(nil) // reported just above
	if value = bytes.TrimSpace(value); len(value) == 0 {
		return ""
	}
	if len(value) < guessableBelow {
		at.Warnf("a token of under %d characters could be guessed; make one with: openssl rand -hex 32", guessableBelow)
	}
	return events.HashToken(string(value))
}
