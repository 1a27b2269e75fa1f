package mcpserver

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/inturn-gateway/inturn/channels/describe"
	"github.com/inturn-gateway/inturn/cmd/internal/decode"
	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/projections/text"
)

// listedTickets is a page that leaves room in a model's context.
const listedTickets = 20

func refField() *jsonschema.Schema {
	return typed("string", "The ticket's ref, such as release-prod:42.")
}

// decoded gives a tool's work its arguments as a struct, and a deadline.
func decoded[Arguments any](
	within time.Duration, run func(context.Context, agentGateway, Arguments) (answer, error),
) func(context.Context, agentGateway, []byte) (answer, error) {
	return func(ctx context.Context, gateway agentGateway, raw []byte) (answer, error) {
		var arguments Arguments
		if err := decode.JSON(raw, &arguments); err != nil {
			return answer{}, err
		}
		ctx, cancel := context.WithTimeout(ctx, within)
		defer cancel()
		return run(ctx, gateway, arguments)
	}
}

func waitTool() tool {
	type arguments struct {
		Ref  string           `json:"ref"`
		Wait *events.Duration `json:"wait"`
	}
	return tool{
		name:        "wait_ticket",
		description: "Wait for one of your tickets and get its result. If it is still open afterwards, call this again; that is always safe.",
		readOnly:    true,
		fields: fields{
			"ref":  refField(),
			"wait": typed("string", fmt.Sprintf(`Best left out: the default, %q, suits every client. Up to %q, only if your client is known to wait that long.`, defaultWait, maxWait)),
		},
		required: []string{"ref"},
		run: decoded(maxWait+answerWithin, func(ctx context.Context, gateway agentGateway, given arguments) (answer, error) {
			limit := defaultWait
			if given.Wait != nil {
				limit = min(time.Duration(*given.Wait), maxWait)
			}
			if limit < 0 {
				return answer{}, api.Errorf(http.StatusBadRequest, `"wait" is negative; give from "0s" to %q`, maxWait)
			}
			ticket, err := gateway.Wait(ctx, given.Ref, limit)
			return ticketAnswer(ticket, ""), err
		}),
	}
}

func cancelTool() tool {
	type arguments struct {
		Ref    string `json:"ref"`
		Reason string `json:"reason"`
	}
	return tool{
		name:        "cancel_ticket",
		description: "Withdraw one of your tickets that has not been sent.",
		fields:      fields{"ref": refField(), "reason": typed("string", "Why it is no longer needed.")},
		required:    []string{"ref"},
		run: decoded(answerWithin, func(ctx context.Context, gateway agentGateway, given arguments) (answer, error) {
			ticket, err := gateway.Cancel(ctx, given.Ref, api.Decision{Reason: given.Reason})
			return answer{text: ticket.Ref + " is cancelled and will never be sent.", value: abridged(ticket)}, err
		}),
	}
}

func ticketsTool() tool {
	type arguments struct {
		api.Page
		State api.State `json:"state"`
	}
	state := typed("string", "Only tickets in this state; open means all that are not final.")
	state.Enum = []any{"open"}
	for _, name := range lanes.States() {
		state.Enum = append(state.Enum, name)
	}
	return tool{
		name:        "list_tickets",
		description: "List your own tickets, newest first. Use it to find a ref that you have lost.",
		readOnly:    true,
		fields: fields{
			"state":  state,
			"limit":  typed("integer", fmt.Sprintf("How many to list. The default is %d.", listedTickets)),
			"cursor": typed("string", `The "next" of the page before.`),
		},
		run: decoded(answerWithin, func(ctx context.Context, gateway agentGateway, given arguments) (answer, error) {
			given.Limit = cmp.Or(given.Limit, listedTickets)
			found, err := gateway.Tickets(ctx, given.State, given.Page)
			lines := []string{text.Count(len(found.Tickets), "ticket") + ". wait_ticket gives a ticket's result."}
			for i, t := range found.Tickets {
				found.Tickets[i] = abridged(t)
				lines = append(lines, text.Visible(fmt.Sprintf("%s: %s %s", text.Headline(t), t.Request.Target, text.Shorten(describe.Line(t.Request), 200))))
			}
			if found.Next != "" {
				lines = append(lines, fmt.Sprintf("There are more: pass the cursor %q.", found.Next))
			}
			return answer{text: strings.Join(lines, "\n"), value: found}, err
		}),
	}
}

func actionsTool(refresh func(context.Context) (api.Catalog, error)) tool {
	return tool{
		name:        "list_actions",
		description: "List the targets and the named actions that you may call.",
		readOnly:    true,
		fields:      fields{},
		run: func(ctx context.Context, _ agentGateway, _ []byte) (answer, error) {
			catalog, err := refresh(ctx)
			var tools []string
			for _, t := range channelTools(catalog) {
				tools = append(tools, t.name)
			}
			lines := []string{text.Count(len(catalog.Targets), "target") + ", for " + strings.Join(tools, " and ") + ":"}
			for _, t := range catalog.Targets {
				lines = append(lines, strings.TrimSpace(fmt.Sprintf("- %s (%s; calls that match no action: %s) %s", t.Name, t.Channel, t.Unmatched, t.Description)))
			}
			lines = append(lines, text.Count(len(catalog.Actions), "action")+", each with a tool of its name:")
			for _, action := range catalog.Actions {
				lines = append(lines, "- "+action.Name+": "+describeAction(action))
			}
			return answer{text: strings.Join(lines, "\n"), value: catalog}, err
		},
	}
}
