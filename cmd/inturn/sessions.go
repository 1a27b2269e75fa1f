package main

import (
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/client"
	"github.com/inturn-gateway/inturn/projections/text"
)

func newSessionsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "sessions",
		Short: "List agents' sessions with their grants, or revoke one",
		Example: `  inturn sessions
  inturn sessions revoke ID --reason "it loops"`,
		Args: cobra.NoArgs,
		RunE: withClient(func(cmd *cobra.Command, gateway *client.Client, _ []string) error {
			list := func(page api.Page) ([]api.Session, string, error) {
				found, err := gateway.Sessions(cmd.Context(), page)
				return found.Sessions, found.Next, err
			}
			return printTable(cmd, "sessions", list, []string{"ID", "AGENT", "STATE", "CALLS", "LAST CALL", "NAME", "PROCESS", "GRANTS"}, sessionRow)
		}),
	}
	cmd.AddCommand(newRevokeSessionCommand())
	return cmd
}

func sessionRow(session api.Session) []string {
	var grants []string
	for _, grant := range session.Grants {
		covers := "lane " + grant.Lane
		if grant.Action != "" {
			covers = grant.Action + "(" + text.Params(grant.Params) + ")"
		}
		grants = append(grants, fmt.Sprintf("%s for %s", covers, text.Span(time.Until(grant.Until))))
	}
	return []string{
		session.ID, session.Agent, string(session.State), fmt.Sprint(session.Calls), text.Span(time.Since(session.LastCall)) + " ago",
		text.Shorten(session.Name, 60), text.Shorten(text.Process(session.Process), 100), strings.Join(grants, ", "),
	}
}

func newRevokeSessionCommand() *cobra.Command {
	var why api.Reasoned
	cmd := &cobra.Command{
		Use:     "revoke ID",
		Short:   "End a session and its grants for good",
		Example: `  inturn sessions revoke ID --reason "it loops"`,
		Args:    cobra.ExactArgs(1),
		RunE: withClient(func(cmd *cobra.Command, gateway *client.Client, args []string) error {
			if err := gateway.RevokeSession(cmd.Context(), args[0], why); err != nil {
				return err
			}
			return report(cmd, revoked{args[0]}, "session %s revoked", args[0])
		}),
	}
	cmd.Flags().StringVar(&why.Reason, "reason", "", "why; it is recorded")
	return cmd
}

// revoked is the --json of a revocation.
type revoked struct {
	Revoked string `json:"revoked"`
}
