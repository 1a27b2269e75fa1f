package main

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/inturn-gateway/inturn/events/clock"
	"github.com/inturn-gateway/inturn/lanes/client"
)

const followPause = 250 * time.Millisecond

// follow repeats a step until the command is interrupted. Once the step has called reached, a
// gateway that is away is waited for; before that, the address is more likely wrong.
func follow(cmd *cobra.Command, step func(reached func()) error) error {
	everReached, away := false, false
	for {
		err := step(func() { everReached, away = true, false })
		switch {
		case err == nil || cmd.Context().Err() != nil:
		case !everReached || !client.Temporary(err):
			return err
		case !away:
			away = true
			printStatus(cmd, "Lost the gateway; trying again until it is back.")
		}
		if !clock.Sleep(cmd.Context(), followPause) {
			return nil
		}
	}
}
