package rig

import (
	"context"
	"fmt"
	"time"

	"github.com/inturn-gateway/inturn/events/clock"
)

// Patience is how long the rig waits for something that should happen at once.
const Patience = 30 * time.Second

// Await asks done until it says yes or fails. It gives up after Patience, naming what it waited for.
func Await(ctx context.Context, what string, done func() (bool, error)) error {
	ctx, cancel := context.WithTimeout(ctx, Patience)
	defer cancel()
	for pause := time.Millisecond; ; pause = min(2*pause, 20*time.Millisecond) {
		if ok, err := done(); ok || err != nil {
			return err
		}
		if !clock.Sleep(ctx, pause) {
			return fmt.Errorf("waiting for %s: %w", what, ctx.Err())
		}
	}
}
