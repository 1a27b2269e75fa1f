package main

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/inturn-gateway/inturn/harness/demo"
	"github.com/inturn-gateway/inturn/harness/rig"
)

func newDemoCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "demo",
		Short: "Show two agents racing for one resource",
		Long: `Starts a throwaway gateway, a recording target and two agent processes that write to the same
thing. The second is approved first, and the target still gets them in ticket order.

In a terminal you are the reviewer. Without one the demo plays through. It needs no
configuration, listens only on free loopback ports and leaves nothing behind.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			binary, err := os.Executable()
			if err != nil {
				return err
			}
			options := demo.Options{Binary: binary, Out: cmd.OutOrStdout()}
			if wantsJSON(cmd) {
				options.Out = cmd.ErrOrStderr()
			}
			if isTerminal(cmd.InOrStdin()) && isTerminal(options.Out) {
				options.In = cmd.InOrStdin()
			}
			ctx, stop := rig.UntilHangUp(cmd.Context())
			defer stop()
			result, err := demo.Run(ctx, options)
			if ctx.Err() != nil {
				return exitWith(exitInterrupted, nil)
			}
			if err != nil || !wantsJSON(cmd) {
				return err
			}
			return printJSON(cmd, result)
		},
	}
}
