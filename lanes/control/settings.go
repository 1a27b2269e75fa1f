package control

import (
	"errors"
	"net/http"
	"strings"
	"sync"

	"github.com/inturn-gateway/inturn/channels"
	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/config"
	"github.com/inturn-gateway/inturn/lanes/engine"
	"github.com/inturn-gateway/inturn/lanes/routing"
	"github.com/inturn-gateway/inturn/projections"
)

// Settings records changes to the policy in force: a new configuration, or a token, secret or
// revocation. Each method returns once every lane in memory has acted on the change.
type Settings struct {
	engine *engine.Engine
	mu     sync.Mutex // one change at a time, so that each sees those before it
}

// NewSettings returns the Settings of an engine.
func NewSettings(e *engine.Engine) *Settings { return &Settings{engine: e} }

// Change records one event, whose body it gets from a function of the snapshot in force.
func (s *Settings) Change(by lanes.Actor, kind events.Kind, body func(*engine.Snapshot) (events.Body, error)) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	err := s.engine.DoControl(&engine.Request{Decide: func(tx *engine.Tx) error {
		before := tx.Snapshot()
		b, err := body(before)
		if err != nil {
			return err
		}
		if err := tx.Do(lanes.Note{By: by, Kind: kind, Body: b}); err != nil {
			return err
		}
		return revokeOrphans(tx, &engine.Snapshot{Config: before.Config, Settings: before.Settings.After(tx.LastEvent())})
	}})
	if err == nil {
		s.engine.SyncLanes()
	}
	return err
}

// RecordConfig records the configuration that the engine was started with. The lanes act on it when
// they start sending.
func (s *Settings) RecordConfig() error {
	return s.engine.DoControl(&engine.Request{Decide: func(tx *engine.Tx) error { return s.configure(tx, tx.Snapshot().Config) }})
}

// Reload puts a configuration and its channels in force, or refuses them and keeps the old ones. It
// closes the channels that are left unused.
func (s *Settings) Reload(cfg *config.Config, targets engine.Channels) error {
	unused := targets
	err := s.engine.DoControl(&engine.Request{
		Exclusive: true, // so that nothing is dispatched between the check and the change
		Decide:    func(tx *engine.Tx) error { return s.configure(tx, cfg) },
		OnCommit: func() {
			old := s.engine.Snapshot()
			unused = old.Channels
			s.engine.Install(cfg, targets, old.Settings)
		},
	})
	if err == nil {
		s.engine.SyncLanes()
	}
	unused.Close()
	return err
}

func (s *Settings) configure(tx *engine.Tx, cfg *config.Config) error {
	if moved := s.movedInFlight(cfg); len(moved) > 0 {
		return api.Errorf(http.StatusConflict, "the configuration would move %s, dispatched or unknown, to another lane or target; "+
			"keep the old one until that has ended or been resolved", strings.Join(moved, ", "))
	}
	settings := tx.Snapshot().Settings
	if err := revokeOrphans(tx, &engine.Snapshot{Config: cfg, Settings: settings}); err != nil {
		return err
	}
	if settings.Config == cfg.SHA256 && tx.Lane().Epoch == tx.Epoch() {
		return nil
	}
	return tx.Do(lanes.Note{By: engine.Self, Kind: events.Configured, Body: events.Body{Config: cfg.SHA256}})
}

// movedInFlight returns the writes that may be under way and that cfg would put in another lane,
// where a later call could overtake them.
func (s *Settings) movedInFlight(cfg *config.Config) (refs []string) {
	for l := range s.engine.Lanes() {
		for t := range l.Tickets(0) {
			if l.Unordered() || t.State.Unsent() {
				break
			}
			if !staysInLane(cfg, t) {
				refs = append(refs, projections.Ref(t).String())
			}
		}
	}
	return refs
}

// staysInLane reports whether a repeat of the ticket's call would wait behind it, or be denied. Any
// other refusal, such as for a renamed target, leaves open where the resource's next call goes.
func staysInLane(cfg *config.Config, t *lanes.Ticket) bool {
	plan, err := cfg.Reroute(t.Admission(), routing.Origin{Caller: t.Caller(), Time: t.Accepted.Time})
	_, denied := errors.AsType[*channels.Denial](err)
	return denied || err == nil && plan.Lane == t.Accepted.Lane
}

// revokeOrphans records the end of the tokens whose maker is not in force under next, so that they
// stay revoked even if the configuration lists the maker again.
func revokeOrphans(tx *engine.Tx, next *engine.Snapshot) error {
	_, orphans := next.Tokens().InForce()
	for _, orphan := range orphans {
		body := events.Body{Token: &orphan, Reason: "it was made with a token of " + orphan.CreatedBy + " that is not in force"}
		if err := tx.Do(lanes.Note{By: engine.Self, Kind: events.TokenRevoked, Body: body}); err != nil {
			return err
		}
	}
	return nil
}
