package ops

import (
	"slices"
	"time"

	"github.com/inturn-gateway/inturn/lanes/access"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/gateway"
)

// All returns every operation that takes and answers JSON.
func All() []*Operation { return slices.Concat(onTickets(), onLanes(), onDrain(), views(), onAccess()) }

func onTickets() []*Operation {
	return []*Operation{
		define(access.Submit, func(c call, in *submission) (api.Ticket, error) {
			return c.gw.Submit(c.ctx, c.who, &in.Request, gateway.SubmitOptions{Wait: time.Duration(in.Wait), UnlessPending: in.UnlessPending, JoinRepeat: in.Join})
		}),
		define(access.Wait, func(c call, in *ticketQuery) (api.Ticket, error) {
			if in.Output {
				return c.gw.TicketWithOutput(c.ctx, c.who, in.Ref, time.Duration(in.Wait))
			}
			return c.gw.Ticket(c.ctx, c.who, in.Ref, time.Duration(in.Wait))
		}),
		define(access.Approve, func(c call, in *decision) (api.Ticket, error) { return c.gw.Approve(c.ctx, c.who, in.Ref, in.Decision) }),
		define(access.Reject, func(c call, in *decision) (api.Ticket, error) { return c.gw.Reject(c.ctx, c.who, in.Ref, in.Decision) }),
		define(access.Cancel, func(c call, in *decision) (api.Ticket, error) { return c.gw.Cancel(c.ctx, c.who, in.Ref, in.Decision) }),
		define(access.Erase, func(c call, in *erasure) (api.Ticket, error) { return c.gw.Erase(c.ctx, c.who, in.Ref, in.Reasoned) }),
		define(access.RunCheck, func(c call, in *ticketRef) (api.Ticket, error) { return c.gw.Check(c.ctx, c.who, in.Ref) }),
		define(access.Resolve, func(c call, in *resolution) (api.Ticket, error) {
			return c.gw.Resolve(c.ctx, c.who, in.Ref, in.Resolution)
		}),
	}
}

func onLanes() []*Operation {
	return []*Operation{
		command(access.Pause, func(c call, in *gatewayCommand) error { return c.gw.Pause(c.ctx, c.who, "", in.Reasoned) }),
		command(access.Resume, func(c call, in *gatewayCommand) error { return c.gw.Resume(c.ctx, c.who, "", in.Reasoned) }),
		command(access.PauseLane, func(c call, in *laneCommand) error { return c.gw.Pause(c.ctx, c.who, in.Lane, in.Reasoned) }),
		command(access.ResumeLane, func(c call, in *laneCommand) error { return c.gw.Resume(c.ctx, c.who, in.Lane, in.Reasoned) }),
		define(access.RejectRange, func(c call, in *laneRange) (api.RangeResult, error) {
			return c.gw.RejectRange(c.ctx, c.who, in.Lane, in.Range)
		}),
		define(access.CancelRange, func(c call, in *laneRange) (api.RangeResult, error) {
			return c.gw.CancelRange(c.ctx, c.who, in.Lane, in.Range)
		}),
		define(access.Recover, func(c call, in *recovery) (api.Lane, error) { return c.gw.Recover(c.ctx, c.who, in.Lane, in.Recovery) }),
	}
}

func onDrain() []*Operation {
	return []*Operation{
		define(access.Drain, func(c call, in *drainCommand) (api.Drain, error) {
			return c.gw.Drain(c.ctx, c.who, in.DrainRequest, time.Duration(in.Wait))
		}),
		define(access.DrainStatus, func(c call, in *drainQuery) (api.Drain, error) {
			return c.gw.DrainStatus(c.ctx, c.who, time.Duration(in.Wait))
		}),
		command(access.EndDrain, func(c call, _ *Nothing) error { return c.gw.EndDrain(c.ctx, c.who) }),
	}
}

func views() []*Operation {
	return []*Operation{
		define(access.Status, func(c call, _ *Nothing) (api.Status, error) { return c.gw.Status(c.ctx, c.who) }),
		define(access.Actions, func(c call, _ *Nothing) (api.Catalog, error) { return c.gw.Catalog(c.ctx, c.who) }),
		define(access.Tickets, func(c call, in *ticketsQuery) (api.Tickets, error) {
			return c.gw.Tickets(c.ctx, c.who, in.State, in.Page)
		}),
		define(access.Cards, func(c call, in *cardsQuery) (api.Cards, error) { return c.gw.Cards(c.ctx, c.who, in.Lane, in.Page) }),
		define(access.Lanes, func(c call, in *api.Page) (api.Lanes, error) { return c.gw.Lanes(c.ctx, c.who, *in) }),
		define(access.Sessions, func(c call, in *api.Page) (api.Sessions, error) { return c.gw.Sessions(c.ctx, c.who, *in) }),
		define(access.Activity, func(c call, in *api.ActivityQuery) (api.Activity, error) { return c.gw.Activity(c.ctx, c.who, *in) }),
		define(access.History, func(c call, in *api.HistoryQuery) (api.History, error) { return c.gw.History(c.ctx, c.who, *in) }),
		define(access.Grants, func(c call, _ *Nothing) (api.Grants, error) { return c.gw.Grants(c.ctx, c.who) }),
		define(access.Budgets, func(c call, _ *Nothing) (api.Budgets, error) { return c.gw.Budgets(c.ctx, c.who) }),
		define(access.Checkpoint, func(c call, _ *Nothing) (api.Checkpoint, error) { return c.gw.Checkpoint(c.ctx, c.who) }),
	}
}

func onAccess() []*Operation {
	return []*Operation{
		command(access.EndSession, func(c call, _ *Nothing) error { return c.gw.EndSession(c.ctx, c.who) }),
		command(access.RevokeSession, func(c call, in *revocation) error { return c.gw.RevokeSession(c.ctx, c.who, in.ID, in.Reasoned) }),
		command(access.RevokeGrant, func(c call, in *grantRevocation) error { return c.gw.RevokeGrant(c.ctx, c.who, in.Ref, in.Reasoned) }),
		define(access.Tokens, func(c call, _ *Nothing) (api.Tokens, error) { return c.gw.Tokens(c.ctx, c.who) }),
		define(access.CreateToken, func(c call, in *newToken) (api.Token, error) { return c.gw.CreateToken(c.ctx, c.who, in.NewToken) }),
		define(access.RotateToken, func(c call, in *rotation) (api.Token, error) {
			return c.gw.RotateToken(c.ctx, c.who, in.Name, in.Rotation)
		}),
		command(access.RevokeToken, func(c call, in *named) error { return c.gw.RevokeToken(c.ctx, c.who, in.Name) }),
		command(access.ConfirmToken, func(c call, in *named) error { return c.gw.ConfirmToken(c.ctx, c.who, in.Name) }),
		define(access.Secrets, func(c call, _ *Nothing) (api.Secrets, error) { return c.gw.Secrets(c.ctx, c.who) }),
		command(access.SetSecret, func(c call, in *newSecret) error { return c.gw.SetSecret(c.ctx, c.who, in.Name, in.SecretValue) }),
		command(access.RemoveSecret, func(c call, in *named) error { return c.gw.RemoveSecret(c.ctx, c.who, in.Name) }),
		define(access.Tools, func(c call, in *toolsQuery) (api.Tools, error) {
			return c.gw.Tools(c.ctx, c.who, in.Name, in.ToolsQuery)
		}),
		define(access.AcceptTools, func(c call, in *acceptance) (api.Tools, error) {
			return c.gw.AcceptTools(c.ctx, c.who, in.Name, in.Acceptance)
		}),
	}
}
