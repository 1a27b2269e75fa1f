package ops

import (
	"slices"
	"time"

	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/gateway"
)

// All returns every operation.
func All() []*Operation { return slices.Concat(onTickets(), onLanes(), views(), onAccess()) }

func onTickets() []*Operation {
	return []*Operation{
		define("submit", "POST /v1/tickets", Agents, "Take a ticket for a call.",
			func(c call, in *submission) (api.Ticket, error) {
				return c.gw.Submit(c.ctx, c.who, &in.Request, gateway.SubmitOptions{Wait: time.Duration(in.Wait), JoinRepeat: in.Join})
			}),
		define("wait", "GET /v1/tickets/{ref}", Both, "Read a ticket, or wait for its end.",
			func(c call, in *ticketQuery) (api.Ticket, error) {
				return c.gw.Ticket(c.ctx, c.who, in.Ref, time.Duration(in.Wait))
			}),
		define("approve", "POST /v1/tickets/{ref}/approve", Reviewers, "Let a ticket go in its turn.",
			func(c call, in *decision) (api.Ticket, error) { return c.gw.Approve(c.ctx, c.who, in.Ref, in.Decision) }),
		define("reject", "POST /v1/tickets/{ref}/reject", Reviewers, "Refuse a ticket.",
			func(c call, in *decision) (api.Ticket, error) { return c.gw.Reject(c.ctx, c.who, in.Ref, in.Decision) }),
		define("cancel", "POST /v1/tickets/{ref}/cancel", Both, "Withdraw a ticket that has not been sent.",
			func(c call, in *decision) (api.Ticket, error) { return c.gw.Cancel(c.ctx, c.who, in.Ref, in.Decision) }),
		define("resolve", "POST /v1/tickets/{ref}/resolve", Reviewers, "Say what became of an unknown ticket, and release its lane.",
			func(c call, in *resolution) (api.Ticket, error) {
				return c.gw.Resolve(c.ctx, c.who, in.Ref, in.Resolution)
			}),
	}
}

func onLanes() []*Operation {
	return []*Operation{
		command("pause", "POST /v1/pause", Reviewers, "Stop sending in every lane.",
			func(c call, in *gatewayCommand) error { return c.gw.Pause(c.ctx, c.who, "", in.Reasoned) }),
		command("resume", "POST /v1/resume", Reviewers, "End the pause of the gateway.",
			func(c call, in *gatewayCommand) error { return c.gw.Resume(c.ctx, c.who, "", in.Reasoned) }),
		command("pause-lane", "POST /v1/lanes/{lane}/pause", Reviewers, "Stop sending in one lane.",
			func(c call, in *laneCommand) error { return c.gw.Pause(c.ctx, c.who, in.Lane, in.Reasoned) }),
		command("resume-lane", "POST /v1/lanes/{lane}/resume", Reviewers, "End the pause of one lane.",
			func(c call, in *laneCommand) error { return c.gw.Resume(c.ctx, c.who, in.Lane, in.Reasoned) }),
		define("reject-range", "POST /v1/lanes/{lane}/reject", Reviewers, "Reject a range of tickets.",
			func(c call, in *laneRange) (api.RangeResult, error) {
				return c.gw.RejectRange(c.ctx, c.who, in.Lane, in.Range)
			}),
		define("cancel-range", "POST /v1/lanes/{lane}/cancel", Reviewers, "Cancel a range of tickets.",
			func(c call, in *laneRange) (api.RangeResult, error) {
				return c.gw.CancelRange(c.ctx, c.who, in.Lane, in.Range)
			}),
		define("recover", "POST /v1/lanes/{lane}/recover", Reviewers, "Start a damaged lane again.",
			func(c call, in *recovery) (api.Lane, error) { return c.gw.Recover(c.ctx, c.who, in.Lane, in.Recovery) }),
	}
}

func views() []*Operation {
	return []*Operation{
		define("status", "GET /v1/status", Both, "Say who the caller is and whether the gateway is paused.",
			func(c call, _ *Nothing) (api.Status, error) { return c.gw.Status(c.ctx, c.who) }),
		define("actions", "GET /v1/actions", Both, "List the targets and actions that the caller may use.",
			func(c call, _ *Nothing) (api.Catalog, error) { return c.gw.Catalog(c.ctx, c.who) }),
		define("tickets", "GET /v1/tickets", Agents, "List the agent's own tickets, newest first.",
			func(c call, in *ticketsQuery) (api.Tickets, error) {
				return c.gw.Tickets(c.ctx, c.who, in.State, in.Page)
			}),
		define("cards", "GET /v1/cards", Reviewers, "List the open tickets, in ticket order within a lane.",
			func(c call, in *cardsQuery) (api.Cards, error) { return c.gw.Cards(c.ctx, c.who, in.Lane, in.Page) }),
		define("lanes", "GET /v1/lanes", Reviewers, "List the lanes.",
			func(c call, in *api.Page) (api.Lanes, error) { return c.gw.Lanes(c.ctx, c.who, *in) }),
		define("sessions", "GET /v1/sessions", Reviewers, "List the sessions, newest first.",
			func(c call, in *api.Page) (api.Sessions, error) { return c.gw.Sessions(c.ctx, c.who, *in) }),
		define("activity", "GET /v1/activity", Reviewers, "List events, oldest first.",
			func(c call, in *api.ActivityQuery) (api.Activity, error) { return c.gw.Activity(c.ctx, c.who, *in) }),
		define("checkpoint", "GET /v1/checkpoint", Reviewers, "Get a signed statement of the log.",
			func(c call, _ *Nothing) (api.Checkpoint, error) { return c.gw.Checkpoint(c.ctx, c.who) }),
	}
}

func onAccess() []*Operation {
	return []*Operation{
		command("end-session", "DELETE /v1/session", Agents, "End the session that Inturn-Session names, and its grants.",
			func(c call, _ *Nothing) error { return c.gw.EndSession(c.ctx, c.who) }),
		command("revoke-session", "POST /v1/sessions/{id}/revoke", Reviewers, "Revoke a session and its grants.",
			func(c call, in *revocation) error { return c.gw.RevokeSession(c.ctx, c.who, in.ID, in.Reasoned) }),
		define("tokens", "GET /v1/tokens", Reviewers, "List the agents and reviewers.",
			func(c call, _ *Nothing) (api.Tokens, error) { return c.gw.Tokens(c.ctx, c.who) }),
		define("create-token", "POST /v1/tokens", Reviewers, "Create a token, which is shown this once.",
			func(c call, in *newToken) (api.Token, error) { return c.gw.CreateToken(c.ctx, c.who, in.NewToken) }),
		command("revoke-token", "DELETE /v1/tokens/{name}", Reviewers, "Revoke a token, on open connections too.",
			func(c call, in *named) error { return c.gw.RevokeToken(c.ctx, c.who, in.Name) }),
		define("secrets", "GET /v1/secrets", Reviewers, "List the names in the vault.",
			func(c call, _ *Nothing) (api.Secrets, error) { return c.gw.Secrets(c.ctx, c.who) }),
		command("set-secret", "PUT /v1/secrets/{name}", Reviewers, "Store a secret in the vault.",
			func(c call, in *newSecret) error { return c.gw.SetSecret(c.ctx, c.who, in.Name, in.SecretValue) }),
		command("remove-secret", "DELETE /v1/secrets/{name}", Reviewers, "Remove a secret from the vault.",
			func(c call, in *named) error { return c.gw.RemoveSecret(c.ctx, c.who, in.Name) }),
	}
}
