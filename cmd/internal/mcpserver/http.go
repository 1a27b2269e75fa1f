package mcpserver

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/inturn-gateway/inturn/cmd/internal/httpio"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/gateway"
)

// Handler serves MCP over streamable HTTP. It keeps no MCP session: the token names the agent of
// every request, and the Inturn-Session header its session.
func Handler(gw *gateway.Gateway, uploads *httpio.Uploads, version string) http.Handler {
	var servers sync.Map // by agent, since each has its own catalog
	var running runningCalls
	streamable := mcp.NewStreamableHTTPHandler(func(r *http.Request) *mcp.Server {
		agent := scopeOf(r.Context()).gateway.(local).who.Name
		s, ok := servers.Load(agent)
		if !ok {
			s, _ = servers.LoadOrStore(agent, newToolServer(version, false))
		}
		return s.(*toolServer).sdk
	}, &mcp.StreamableHTTPOptions{
		Stateless:           true,
		JSONResponse:        true,
		MaxRequestBodyBytes: api.MaxRequestBytes,
		// It would refuse a local reverse proxy, and a page that rebinds its name here has no token.
		DisableLocalhostProtection: true,
	})
	return http.NewCrossOriginProtection().Handler(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		who, err := httpio.Identify(gw, r)
		if err == nil {
			err = requireAgent(who.Role)
		}
		if err != nil {
			httpio.WriteProblem(w, err)
			return
		}
		who.Via = "mcp"
		message, err := uploads.Read(who, r)
		if err != nil {
			httpio.WriteProblem(w, err)
			return
		}
		ctx, delivery := gateway.WithDelivery(r.Context())
		defer httpio.ConfirmDelivery(w, delivery)
		lifetime, end := context.WithCancel(ctx)
		defer end()
		v := requestScope{local{gw, who}, lifetime, new(argumentStash)}
		message, _ = v.stash.extract(bytes.TrimPrefix(message, []byte("\ufeff")))
		running.follow(lifetime, end, who, message)
		r = r.WithContext(withScope(ctx, v))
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
