package main

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/inturn-gateway/inturn/projections/text"
)

func newOpenCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "open",
		Short: "Print a link that signs you in to the review page",
		Long: `Print a link that signs you in to the review page. It works once, for five minutes, and holds
no token. It needs a reviewer's token in INTURN_TOKEN.

No browser is started, because other programs could read the link from its command line.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			gateway, err := newClient()
			if err != nil {
				return err
			}
			login, err := gateway.Login(cmd.Context())
			if err != nil {
				return err
			}
			if isTerminal(cmd.OutOrStdout()) && !wantsJSON(cmd) {
				printStatus(cmd, "Open this link within %s. It works once.", text.Span(time.Until(login.ExpiresAt).Round(time.Minute)))
			}
			return report(cmd, login, "%s", login.URL)
		},
	}
}
