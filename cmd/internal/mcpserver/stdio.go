package mcpserver

import (
	"context"
	"io"
	"time"

	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/client"
)

// CheckToken refuses a token that will never work for MCP. A gateway that is away is no error,
// because MCP clients do not start a server again.
func CheckToken(ctx context.Context, gateway *client.Client) error {
	ctx, cancel := context.WithTimeout(ctx, answerWithin)
	defer cancel()
	status, err := gateway.Status(ctx)
	switch {
	case client.Temporary(err):
		return nil
	case err != nil:
		return err
	}
	return requireAgent(status.Role)
}

// Serve answers one MCP client through a remote gateway, until the client leaves or ctx ends.
func Serve(ctx context.Context, gateway *client.Client, in io.Reader, out io.WriteCloser, version string) error {
	ctx = withScope(ctx, requestScope{remote{gateway}, ctx, new(argumentStash)})
	s := newToolServer(version, true)
	_, _ = s.refresh(ctx) // now, so that the first list announces no change; every list tries again
	if err := s.sdk.Run(ctx, newLines(in, out, scopeOf(ctx).stash)); ctx.Err() == nil {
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
