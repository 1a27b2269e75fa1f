package mcpserver

import (
	"context"
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/client"
)

// Check refuses a token, or a target if one is named, that will never work for MCP. A gateway that is
// away is no error, because MCP clients do not start a server again.
func Check(ctx context.Context, gateway *client.Client, target string) error {
	ctx, cancel := context.WithTimeout(ctx, answerWithin)
	defer cancel()
	status, err := gateway.Status(ctx)
	if err == nil {
		err = requireAgent(status.Role)
	}
	if err == nil && target != "" {
		_, err = gateway.Tools(ctx, target, api.ToolsQuery{Recorded: true})
	}
	if problem, ok := errors.AsType[*api.Problem](err); client.Temporary(err) || ctx.Err() != nil || ok && problem.Status >= http.StatusInternalServerError {
		return nil
	}
	return err
}

// Serve answers one MCP client through a remote gateway, until the client leaves or ctx ends. It offers
// the tools of the target if one is named, and otherwise the gateway's own.
func Serve(ctx context.Context, gateway *client.Client, target string, in io.Reader, out io.WriteCloser, version string) error {
	ctx = withScope(ctx, requestScope{remote{gateway}, ctx, new(argumentStash), target})
	server := newTargetServer(version)
	if target == "" {
		s := newToolServer(version, true)
		_, _ = s.refresh(ctx) // now, so that the first list announces no change; every list tries again
		server = s.sdk
	}
	if err := server.Run(ctx, newLines(in, out, scopeOf(ctx).stash)); ctx.Err() == nil {
		return err
	}
	return nil
}

// remote is an agentGateway across a connection.
type remote struct{ *client.Client }

func (r remote) Submit(ctx context.Context, request *api.Request) (api.Ticket, error) {
	return r.Client.Submit(ctx, request, client.SubmitOptions{Wait: resultWait, UnlessPending: true, JoinRepeat: true})
}

func (r remote) Wait(ctx context.Context, ref string, limit time.Duration) (api.Ticket, error) {
	waiting, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	ticket, err := r.Client.Wait(waiting, ref, client.WaitOptions{})
	if err != nil && waiting.Err() != nil {
		return r.Ticket(ctx, ref, 0)
	}
	return ticket, err
}
