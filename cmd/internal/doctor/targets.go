package doctor

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/inturn-gateway/inturn/channels"
	"github.com/inturn-gateway/inturn/lanes/config"
	"github.com/inturn-gateway/inturn/lanes/config/secret"
	"github.com/inturn-gateway/inturn/lanes/routing"
)

const (
	reachWithin   = 10 * time.Second
	targetsAtOnce = 16
)

func (r *Report) checkTargets(ctx context.Context, cfg *config.Config) {
	names := slices.Sorted(maps.Keys(cfg.Targets))
	faults := make([]error, len(names))
	var group errgroup.Group
	group.SetLimit(targetsAtOnce)
	for i, name := range names {
		group.Go(func() error {
			faults[i] = reach(ctx, *cfg, name)
			return nil
		})
	}
	_ = group.Wait() // each fault is kept above

	for i, name := range names {
		switch t, check := cfg.Targets[name], "target "+name; {
		case errors.Is(faults[i], secret.ErrNoVault):
			r.add(Warn, check, "%s is not fully checked: %v", t.Destination, faults[i])
		case faults[i] != nil:
			r.add(Fail, check, "%s: %v", t.Destination, faults[i])
		default:
			r.add(OK, check, "%s %s", t.Destination, t.Channel.Info().Checked)
		}
	}
}

// reach gives the target channels of its own, so that one that cannot be set up hides no other.
func reach(ctx context.Context, cfg config.Config, name string) error {
	cfg.Targets = map[string]*routing.Target{name: cfg.Targets[name]}
	set, err := channels.New(cfg.Channels(), nil)
	if err != nil {
		return err
	}
	defer set.Close()
	ctx, cancel := context.WithTimeout(ctx, reachWithin)
	defer cancel()
	return set.Check(ctx, name)
}
