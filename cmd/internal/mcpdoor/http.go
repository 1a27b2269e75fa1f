package mcpdoor

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/inturn-gateway/inturn/cmd/internal/httpdoor"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/gateway"
)

// Handler serves MCP over streamable HTTP. It keeps no MCP session: identify names the agent of
// every request, and the Inturn-Session header its session.
func Handler(gw *gateway.Gateway, identify func(*http.Request) (gateway.Caller, error), version string) http.Handler {
	var doors sync.Map // by agent, since each has its own catalog
	var uploads httpdoor.Uploads
	var running runningCalls
	streamable := mcp.NewStreamableHTTPHandler(func(r *http.Request) *mcp.Server {
		agent := visitOf(r.Context()).gateway.(local).who.Name
		d, ok := doors.Load(agent)
		if !ok {
			d, _ = doors.LoadOrStore(agent, newDoor(version, false))
		}
		return d.(*door).server
	}, &mcp.StreamableHTTPOptions{
		Stateless:           true,
		JSONResponse:        true,
		MaxRequestBodyBytes: api.MaxRequestBytes,
		// It would refuse a local reverse proxy, and a page that rebinds its name here has no token.
		DisableLocalhostProtection: true,
	})
	return http.NewCrossOriginProtection().Handler(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		who, err := identify(r)
		if err == nil {
			err = requireAgent(who.Role)
		}
		if err != nil {
			httpdoor.WriteProblem(w, err)
			return
		}
		who.Via = "mcp"
		message, err := uploads.Read(who, r)
		if err != nil {
			httpdoor.WriteProblem(w, err)
			return
		}
		ctx, delivery := gateway.WithDelivery(r.Context())
		defer httpdoor.ConfirmDelivery(w, delivery)
		lifetime, end := context.WithCancel(ctx)
		defer end()
		v := visit{local{gw, who}, lifetime, new(argumentStash)}
		message, _ = v.stash.lighten(bytes.TrimPrefix(message, []byte("\ufeff")))
		running.follow(lifetime, end, who, message)
		r = r.WithContext(withVisit(ctx, v))
		r.Body = io.NopCloser(bytes.NewReader(message))
		streamable.ServeHTTP(w, r)
	}))
}

// local is an agentGateway in the gateway's own process.
type local struct {
	gateway *gateway.Gateway
	who     gateway.Caller
}

func (l local) Submit(ctx context.Context, request *api.Request) (api.Ticket, error) {
	return l.gateway.Submit(ctx, l.who, request, gateway.SubmitOptions{Wait: resultWait, UnlessPending: true, JoinRepeat: true})
}

func (l local) Wait(ctx context.Context, ref string, limit time.Duration) (api.Ticket, error) {
	return l.gateway.Ticket(ctx, l.who, ref, limit)
}

func (l local) Cancel(ctx context.Context, ref string, decision api.Decision) (api.Ticket, error) {
	return l.gateway.Cancel(ctx, l.who, ref, decision)
}

func (l local) Tickets(ctx context.Context, state api.State, page api.Page) (api.Tickets, error) {
	return l.gateway.Tickets(ctx, l.who, state, page)
}

func (l local) Catalog(ctx context.Context) (api.Catalog, error) {
	return l.gateway.Catalog(ctx, l.who)
}
