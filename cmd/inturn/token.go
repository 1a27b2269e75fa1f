package main

import (
	"cmp"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/access"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/client"
	"github.com/inturn-gateway/inturn/projections/text"
)

func newTokenCommand() *cobra.Command {
	return newParentCommand("token", "Create, list, rotate, revoke and confirm tokens (needs an admin's)",
		newCreateTokenCommand(), newListTokensCommand(), newRotateTokenCommand(), newRevokeTokenCommand(), newConfirmTokenCommand())
}

func newCreateTokenCommand() *cobra.Command {
	var wanted api.NewToken
	var roles []string
	cmd := &cobra.Command{
		Use:   "create NAME",
		Short: "Make a token for an agent or a reviewer",
		Long:  "Make a token and print it alone on stdout. It works at once, and only its hash is kept.\nIt is revoked when your own token is revoked or leaves the configuration.",
		Example: `  inturn token create deploy-bot --target docs --action write-release
  inturn token create on-call --role reviewer
  inturn token create siem --roles audit`,
		Args: cobra.ExactArgs(1),
		RunE: withClient(func(cmd *cobra.Command, gateway *client.Client, args []string) error {
			wanted.Name = args[0]
			for _, role := range roles {
				wanted.Roles = append(wanted.Roles, events.ReviewerRole(strings.TrimSpace(role)))
			}
			if cmd.Flags().Changed("roles") && !cmd.Flags().Changed("role") {
				wanted.Role = events.Reviewer
			}
			token, err := gateway.CreateToken(cmd.Context(), wanted)
			if err != nil {
				return err
			}
			printStatus(cmd, "Made the %s %s. Its token is shown only this once.", token.Role, token.Name)
			return report(cmd, token, "%s", token.Token)
		}),
	}
	cmd.Flags().StringVar((*string)(&wanted.Role), "role", string(events.Agent), "agent or reviewer")
	cmd.Flags().StringSliceVar(&roles, "roles", nil, "make a reviewer with these `ROLES`: review (the default), admin, audit")
	// Not StringSlice, which takes an empty value for no limit at all.
	cmd.Flags().StringArrayVar(&wanted.Targets, "target", nil, "limit an agent to this `TARGET` (repeatable)")
	cmd.Flags().StringArrayVar(&wanted.Actions, "action", nil, "limit an agent to this `ACTION` (repeatable)")
	cmd.Flags().StringArrayVar(&wanted.Lanes, "lane", nil, "limit a reviewer to the lanes that match this `PATTERN` (repeatable)")
	cmd.Flags().Var((*durationFlag)(&wanted.ExpiresIn), "expires", "let the token expire after this long, such as 30d")
	return cmd
}

func newListTokensCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "list",
		Short:   "List agents and reviewers",
		Example: "  inturn token list",
		Args:    cobra.NoArgs,
		RunE: withClient(func(cmd *cobra.Command, gateway *client.Client, _ []string) error {
			found, err := gateway.Tokens(cmd.Context())
			if err != nil {
				return err
			}
			header := []string{"NAME", "ROLE", "SOURCE", "TARGETS", "ACTIONS", "ROLES", "CREATED BY", "LANES", "GROUPS", "EXPIRES", "LAST USED"}
			return printTable(cmd, "tokens", whole(found.Tokens), header, func(t api.Token) []string {
				if t.Suspended {
					t.Source += ", suspended"
				} else if t.Unconfirmed {
					t.Source += ", unconfirmed"
				}
				return []string{
					t.Name, string(t.Role), t.Source, cmp.Or(strings.Join(t.Targets, ","), "all"), cmp.Or(strings.Join(t.Actions, ","), "all"),
					cmp.Or(access.JoinRoles(t.Roles, ","), "-"), cmp.Or(t.CreatedBy, "-"),
					cmp.Or(strings.Join(t.Lanes, ","), "all"), cmp.Or(strings.Join(t.Groups, ","), "-"), fromNow(t.ExpiresAt), fromNow(t.LastUsedAt),
				}
			})
		}),
	}
}

func fromNow(t time.Time) string {
	switch left := time.Until(t); {
	case t.IsZero():
		return "-"
	case left > 0:
		return "in " + text.Span(left)
	default:
		return text.Span(-left) + " ago"
	}
}

func newRotateTokenCommand() *cobra.Command {
	var wanted api.Rotation
	cmd := &cobra.Command{
		Use:   "rotate NAME",
		Short: "Replace a token, and let the old one work for a while",
		Long: `Give an agent or a reviewer a new token, and print it alone on stdout. The old one works for the
overlap. Tickets, approvals, grants and the tokens made with it all stand.

A reviewer of the configuration rotates their own token, since whoever sees it could vote in their name.`,
		Example: "  inturn token rotate deploy-bot --overlap 1h",
		Args:    cobra.ExactArgs(1),
		RunE: withClient(func(cmd *cobra.Command, gateway *client.Client, args []string) error {
			token, err := gateway.RotateToken(cmd.Context(), args[0], wanted)
			if err != nil {
				return err
			}
			printStatus(cmd, "The new token of %s is shown only this once. The old one works for another %s.", token.Name, text.Span(time.Duration(wanted.Overlap)))
			return report(cmd, token, "%s", token.Token)
		}),
	}
	wanted.Overlap = events.Duration(time.Hour)
	cmd.Flags().Var((*durationFlag)(&wanted.Overlap), "overlap", "how long the old token goes on working")
	cmd.Flags().Var((*durationFlag)(&wanted.ExpiresIn), "expires", "let the token expire after this long (default: as before)")
	return cmd
}

func newRevokeTokenCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "revoke NAME",
		Short:   "Revoke a token",
		Long:    "Revoke a token and those made with it, on every interface at once, open connections included.\nAn agent's unsent tickets are cancelled, and a reviewer's grants end.",
		Example: "  inturn token revoke deploy-bot",
		Args:    cobra.ExactArgs(1),
		RunE: withClient(func(cmd *cobra.Command, gateway *client.Client, args []string) error {
			if err := gateway.RevokeToken(cmd.Context(), args[0]); err != nil {
				return err
			}
			return report(cmd, revoked{args[0]}, "token %s revoked", args[0])
		}),
	}
}

func newConfirmTokenCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "confirm NAME",
		Short: "Bring back a token that a restore suspended",
		Long: `A restore suspends every token that was made at run time, because the lost part of the log may
have revoked it. Confirm each one that should still work, and revoke the others.`,
		Example: "  inturn token confirm deploy-bot",
		Args:    cobra.ExactArgs(1),
		RunE: withClient(func(cmd *cobra.Command, gateway *client.Client, args []string) error {
			if err := gateway.ConfirmToken(cmd.Context(), args[0]); err != nil {
				return err
			}
			return report(cmd, struct {
				Confirmed string `json:"confirmed"`
			}{args[0]}, "token %s confirmed", args[0])
		}),
	}
}
