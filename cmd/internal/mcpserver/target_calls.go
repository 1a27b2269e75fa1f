package mcpserver

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/projections/text"
)

// callTool answers with the target's own result if there is one by then, and otherwise with the ticket.
func (s requestScope) callTool(ctx context.Context, call *toolCall) (members, error) {
	if i := ticketTool(call.Name); i >= 0 {
		a := ticketTools[i].answer(ctx, call.Arguments)
		if ticket, ok := a.value.(api.Ticket); ok && hasOwnResult(&ticket) && ticket.Result.RPCError == nil && ticket.Result.Content != nil {
			return ownResult(&ticket), nil
		}
		return a.members()
	}
	if slices.Contains(api.MCPReads, call.Name) {
		return nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: fmt.Sprintf("%s is a method, not a tool", call.Name)}
	}
	// A client would have waited for the server too, but not for a person or for another call.
	ticket, err := s.submit(ctx, call, func(t *api.Ticket) bool { return t.State == lanes.Dispatched })
	switch {
	case err != nil:
		return refusal(err).members()
	case !hasOwnResult(&ticket):
		return s.ticketResult(ctx, ticket)
	case ticket.Result.RPCError != nil:
		return nil, ownError(&ticket)
	default:
		return ownResult(&ticket), nil
	}
}

// read makes a request for resources or prompts. Its result has no place for a ticket, so it waits.
func (s requestScope) read(ctx context.Context, call *toolCall) (members, error) {
	switch ticket, err := s.submit(ctx, call, func(t *api.Ticket) bool { return !t.State.Settled() }); {
	case err != nil:
		return nil, err
	case !hasOwnResult(&ticket):
		return nil, errors.New(text.Summary(ticket))
	case ticket.Result.RPCError != nil:
		return nil, ownError(&ticket)
	default:
		return ownResult(&ticket), nil
	}
}

// submit takes a ticket, and gives it up to maxWait to settle if that is worth waiting for.
func (s requestScope) submit(ctx context.Context, call *toolCall, worthWaiting func(*api.Ticket) bool) (api.Ticket, error) {
	began := time.Now()
	ticket, err := s.gateway.Submit(ctx, &api.Request{
		Target: s.target, Tool: call.Name, Arguments: call.Arguments, Key: call.Meta.Key, Reason: call.Meta.Reason, After: call.Meta.After,
	})
	if err != nil {
		return ticket, submitError(err, "it may have a ticket, which the same call joins if you repeat it")
	}
	if worthWaiting(&ticket) {
		if later, err := s.gateway.Wait(ctx, ticket.Ref, maxWait-time.Since(began)); err == nil { // otherwise its ref is still of use
			later.Joined, ticket = ticket.Joined, later
		}
	}
	return ticket, nil
}

// hasOwnResult reports whether a ticket has ended on an MCP server's answer, which is at hand in full.
func hasOwnResult(t *api.Ticket) bool {
	return (t.State == lanes.Succeeded || t.State == lanes.Failed) && t.Resolution == nil &&
		t.Result != nil && t.Result.IsError != nil && !t.Result.Truncated
}

func ownError(t *api.Ticket) error {
	e := new(jsonrpc.Error)
	_ = json.Unmarshal(t.Result.RPCError, e) // what cannot be read of it stays zero
	return e
}

// ownResult is the server's result, with a further block of text if the gateway has something to add.
func ownResult(t *api.Ticket) members {
	r, result := t.Result, members{}
	maps.Copy(result, r.Other)
	if r.StructuredContent != nil {
		result["structuredContent"] = r.StructuredContent
	}
	if *r.IsError {
		result["isError"] = jsontext.Value("true")
	}
	if r.Content == nil {
		return result
	}
	var notes []string
	if t.Detail != "" {
		notes = append(notes, text.Visible(t.Detail)+".")
	}
	if t.JoinedInDoubt {
		notes = append(notes, api.InDoubtNote)
	}
	if r.Redacted {
		notes = append(notes, redactedAdvice)
	}
	if result["content"] = r.Content; notes != nil {
		result["content"] = withText(r.Content, "From the inturn gateway: "+strings.Join(notes, " "))
	}
	return result
}

// ticketResult says what has become of a call that has no result of its own. Clients refuse a result
// that does not fit its tool's output schema unless it is an error, so for such a tool it is one.
func (s requestScope) ticketResult(ctx context.Context, ticket api.Ticket) (members, error) {
	a := ticketAnswer(ticket, "")
	if s.hasOutputSchema(ctx, ticket.Request.Tool) {
		a.value, a.failed = nil, true
	}
	result, err := a.members()
	type summary struct {
		Ref   string    `json:"ref"`
		State api.State `json:"state"`
	}
	result["_meta"] = members{"inturn/ticket": encoded(summary{ticket.Ref, ticket.State})}.encode()
	return result, err
}

func (s requestScope) hasOutputSchema(ctx context.Context, name string) bool {
	ctx, cancel := context.WithTimeout(ctx, answerWithin-resultWait)
	defer cancel()
	tools, err := s.gateway.Tools(ctx, s.target, api.ToolsQuery{Recorded: true})
	i := slices.IndexFunc(tools.Tools, func(t api.Tool) bool { return t.Name == name })
	var definition members
	return err != nil || i < 0 || json.Unmarshal(tools.Tools[i].Definition, &definition) != nil || definition["outputSchema"].Kind() == '{'
}
