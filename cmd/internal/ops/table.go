package ops

import (
	"slices"
	"time"

	"github.com/inturn-gateway/inturn/lanes/access"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/gateway"
)

// All returns every operation.
func All() []*Operation { return slices.Concat(onTickets(), onLanes(), views(), onAccess()) }

func onTickets() []*Operation {
	return []*Operation{
		define(access.Submit, "POST /v1/tickets", "Take a ticket for a call.",
			func(c call, in *submission) (api.Ticket, error) {
				return c.gw.Submit(c.ctx, c.who, &in.Request, gateway.SubmitOptions{Wait: time.Duration(in.Wait), UnlessPending: in.UnlessPending, JoinRepeat: in.Join})
			}),
		define(access.Wait, "GET /v1/tickets/{ref}", "Read a ticket, or wait for its end.",
			func(c call, in *ticketQuery) (api.Ticket, error) {
				return c.gw.Ticket(c.ctx, c.who, in.Ref, time.Duration(in.Wait))
			}),
		define(access.Approve, "POST /v1/tickets/{ref}/approve", "Let a ticket go in its turn.",
			func(c call, in *decision) (api.Ticket, error) { return c.gw.Approve(c.ctx, c.who, in.Ref, in.Decision) }),
		define(access.Reject, "POST /v1/tickets/{ref}/reject", "Refuse a ticket.",
			func(c call, in *decision) (api.Ticket, error) { return c.gw.Reject(c.ctx, c.who, in.Ref, in.Decision) }),
		define(access.Cancel, "POST /v1/tickets/{ref}/cancel", "Withdraw a ticket that has not been sent.",
			func(c call, in *decision) (api.Ticket, error) { return c.gw.Cancel(c.ctx, c.who, in.Ref, in.Decision) }),
		define(access.Resolve, "POST /v1/tickets/{ref}/resolve", "Say what became of an unknown ticket, and release its lane.",
			func(c call, in *resolution) (api.Ticket, error) {
				return c.gw.Resolve(c.ctx, c.who, in.Ref, in.Resolution)
			}),
	}
}

func onLanes() []*Operation {
	return []*Operation{
		command(access.Pause, "POST /v1/pause", "Stop sending in every lane.",
			func(c call, in *gatewayCommand) error { return c.gw.Pause(c.ctx, c.who, "", in.Reasoned) }),
		command(access.Resume, "POST /v1/resume", "End the pause of the gateway.",
			func(c call, in *gatewayCommand) error { return c.gw.Resume(c.ctx, c.who, "", in.Reasoned) }),
		command(access.PauseLane, "POST /v1/lanes/{lane}/pause", "Stop sending in one lane.",
			func(c call, in *laneCommand) error { return c.gw.Pause(c.ctx, c.who, in.Lane, in.Reasoned) }),
		command(access.ResumeLane, "POST /v1/lanes/{lane}/resume", "End the pause of one lane.",
			func(c call, in *laneCommand) error { return c.gw.Resume(c.ctx, c.who, in.Lane, in.Reasoned) }),
		define(access.RejectRange, "POST /v1/lanes/{lane}/reject", "Reject a range of tickets.",
			func(c call, in *laneRange) (api.RangeResult, error) {
				return c.gw.RejectRange(c.ctx, c.who, in.Lane, in.Range)
			}),
		define(access.CancelRange, "POST /v1/lanes/{lane}/cancel", "Cancel a range of tickets.",
			func(c call, in *laneRange) (api.RangeResult, error) {
				return c.gw.CancelRange(c.ctx, c.who, in.Lane, in.Range)
			}),
		define(access.Recover, "POST /v1/lanes/{lane}/recover", "Start a damaged lane again.",
			func(c call, in *recovery) (api.Lane, error) { return c.gw.Recover(c.ctx, c.who, in.Lane, in.Recovery) }),
	}
}

func views() []*Operation {
	return []*Operation{
		define(access.Status, "GET /v1/status", "Say who the caller is and whether the gateway is paused.",
			func(c call, _ *Nothing) (api.Status, error) { return c.gw.Status(c.ctx, c.who) }),
		define(access.Actions, "GET /v1/actions", "List the targets and actions that the caller may use.",
			func(c call, _ *Nothing) (api.Catalog, error) { return c.gw.Catalog(c.ctx, c.who) }),
		define(access.Tickets, "GET /v1/tickets", "List the agent's own tickets, newest first.",
			func(c call, in *ticketsQuery) (api.Tickets, error) {
				return c.gw.Tickets(c.ctx, c.who, in.State, in.Page)
			}),
		define(access.Cards, "GET /v1/cards", "List the open tickets, in ticket order within a lane.",
			func(c call, in *cardsQuery) (api.Cards, error) { return c.gw.Cards(c.ctx, c.who, in.Lane, in.Page) }),
		define(access.Lanes, "GET /v1/lanes", "List the lanes.",
			func(c call, in *api.Page) (api.Lanes, error) { return c.gw.Lanes(c.ctx, c.who, *in) }),
		define(access.Sessions, "GET /v1/sessions", "List the sessions, newest first.",
			func(c call, in *api.Page) (api.Sessions, error) { return c.gw.Sessions(c.ctx, c.who, *in) }),
		define(access.Activity, "GET /v1/activity", "List events, oldest first.",
			func(c call, in *api.ActivityQuery) (api.Activity, error) { return c.gw.Activity(c.ctx, c.who, *in) }),
		define(access.Checkpoint, "GET /v1/checkpoint", "Get a signed statement of the log.",
			func(c call, _ *Nothing) (api.Checkpoint, error) { return c.gw.Checkpoint(c.ctx, c.who) }),
	}
}

func onAccess() []*Operation {
	return []*Operation{
		command(access.EndSession, "DELETE /v1/session", "End the session that Inturn-Session names, and its grants.",
			func(c call, _ *Nothing) error { return c.gw.EndSession(c.ctx, c.who) }),
		command(access.RevokeSession, "POST /v1/sessions/{id}/revoke", "Revoke a session and its grants.",
			func(c call, in *revocation) error { return c.gw.RevokeSession(c.ctx, c.who, in.ID, in.Reasoned) }),
		define(access.Tokens, "GET /v1/tokens", "List the agents and reviewers.",
			func(c call, _ *Nothing) (api.Tokens, error) { return c.gw.Tokens(c.ctx, c.who) }),
		define(access.CreateToken, "POST /v1/tokens", "Create a token, which is shown this once.",
			func(c call, in *newToken) (api.Token, error) { return c.gw.CreateToken(c.ctx, c.who, in.NewToken) }),
		command(access.RevokeToken, "DELETE /v1/tokens/{name}", "Revoke a token and those made with it, on open connections too.",
			func(c call, in *named) error { return c.gw.RevokeToken(c.ctx, c.who, in.Name) }),
		define(access.Secrets, "GET /v1/secrets", "List the names in the vault.",
			func(c call, _ *Nothing) (api.Secrets, error) { return c.gw.Secrets(c.ctx, c.who) }),
		command(access.SetSecret, "PUT /v1/secrets/{name}", "Store a secret in the vault.",
			func(c call, in *newSecret) error { return c.gw.SetSecret(c.ctx, c.who, in.Name, in.SecretValue) }),
		command(access.RemoveSecret, "DELETE /v1/secrets/{name}", "Remove a secret from the vault.",
			func(c call, in *named) error { return c.gw.RemoveSecret(c.ctx, c.who, in.Name) }),
	}
}
