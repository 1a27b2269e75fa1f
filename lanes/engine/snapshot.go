package engine

import (
	"time"

	"github.com/inturn-gateway/inturn/lanes/access"
	"github.com/inturn-gateway/inturn/lanes/config"
	"github.com/inturn-gateway/inturn/projections"
)

// Snapshot is the policy in force at one moment: the configuration and what reviewers have set. It
// never changes. The control lane's writer installs a new one, and each lane then revalidates its
// unsent tickets before it sends another.
type Snapshot struct {
	Config     *config.Config
	Channels   Channels
	Settings   projections.Settings
	Identities access.Identities
}

// Now returns the time by the clock that stamps events.
func (e *Engine) Now() time.Time { return e.opts.Now() }

// Snapshot returns the snapshot in force.
func (e *Engine) Snapshot() *Snapshot { return e.snapshot.Load() }

// Install puts a new snapshot in force. Only the control lane's writer may call it, as from the
// OnCommit of a request. SyncLanes waits until the lanes have acted on it.
func (e *Engine) Install(cfg *config.Config, targets Channels, settings projections.Settings) {
	old := e.Snapshot().Identities
	next := &Snapshot{Config: cfg, Channels: targets, Settings: settings}
	next.Identities = old.Next(next.Tokens(), e.opts.Keys, e.opts.Now)
	e.snapshot.Store(next)
	old.AnnounceChanges(next.Identities)
}

// Tokens returns all that decides which tokens are in force. It needs only Config and Settings.
func (s *Snapshot) Tokens() access.Registry {
	r := s.Config.Registry()
	r.Created, r.Revoked, r.Rotated, r.People = s.Settings.Tokens, s.Settings.RevokedTokens, s.Settings.Rotated, s.Settings.People
	return r
}
