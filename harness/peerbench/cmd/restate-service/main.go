// Command restate-service is the Restate deployment: a virtual object a lane, whose exclusive
// handler waits for approval and then writes.
//
// A signal sent to an invocation that is still queued never reaches it, so an approval is kept in a
// second object, keyed by invocation id, which signals only a call that already waits.
package main

import (
	"context"
	"log"
	"log/slog"
	"os"

	restate "github.com/restatedev/sdk-go"
	"github.com/restatedev/sdk-go/server"

	"github.com/inturn-gateway/inturn/harness/peerbench/internal/wire"
)

// Lane runs one call at a time for each key.
type Lane struct{}

func (Lane) Call(ctx restate.ObjectContext, c wire.Call) (int, error) {
	if c.Ask {
		approved, err := restate.Object[bool](ctx, "Approval", ctx.Request().ID, "Check").Request(restate.Void{})
		if err == nil && !approved {
			_, err = restate.Signal[bool](ctx, "approved").Result()
		}
		if err != nil {
			return 0, err
		}
	}
	return restate.Run(ctx, func(ctx restate.RunContext) (int, error) { return wire.Send(ctx, c) })
}

// Approval holds the decision on one call.
type Approval struct{}

// Check says whether the call is approved. If it is not, the call will get a signal.
func (Approval) Check(ctx restate.ObjectContext) (bool, error) {
	approved, err := restate.Get[bool](ctx, "approved")
	if err == nil && !approved {
		restate.Set(ctx, "waiting", true)
	}
	return approved, err
}

func (Approval) Approve(ctx restate.ObjectContext) error {
	waiting, err := restate.Get[bool](ctx, "waiting")
	switch {
	case err != nil:
		return err
	case waiting:
		restate.ResolveSignal(ctx, restate.Key(ctx), "approved", true)
	default:
		restate.Set(ctx, "approved", true)
	}
	return nil
}

func main() {
	quiet := slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn})
	log.Fatal(server.NewRestate().WithLogger(quiet, true).
		Bind(restate.Reflect(Lane{})).
		Bind(restate.Reflect(Approval{})).
		Start(context.Background(), wire.GatewayAddr))
}
