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

// Handler serves MCP over streamable HTTP: the gateway's own tools or, where the route has the wildcard
// {target}, that target's. It keeps no MCP session: the token names the agent of every request, and the
// Inturn-Session header its session.
func Handler(gw *gateway.Gateway, uploads *httpio.Uploads, version string) http.Handler {
	h := &handler{gateway: gw, uploads: uploads, version: version}
	targetServer := newTargetServer(version)
	h.sdk = mcp.NewStreamableHTTPHandler(func(r *http.Request) *mcp.Server {
		if scope := scopeOf(r.Context()); scope.target == "" {
			return h.toolServer(scope.gateway.(local).who).sdk
		}
		return targetServer
	}, &mcp.StreamableHTTPOptions{
		Stateless:           true,
		JSONResponse:        true,
		MaxRequestBodyBytes: api.MaxRequestBytes,
		// It would refuse a local reverse proxy, and a page that rebinds its name here has no token.
		DisableLocalhostProtection: true,
	})
	return http.NewCrossOriginProtection().Handler(h)
}

type handler struct {
	gateway *gateway.Gateway
	uploads *httpio.Uploads
	version string
	sdk     http.Handler
	servers sync.Map // by agent, since each has its own catalog
	running runningCalls
}

func (h *handler) toolServer(who gateway.Caller) *toolServer {
	s, ok := h.servers.Load(who.Name)
	if !ok {
		s, _ = h.servers.LoadOrStore(who.Name, newToolServer(h.version, false))
	}
	return s.(*toolServer)
}

func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	who, message, err := h.admit(r)
	if err != nil {
		httpio.WriteProblem(w, err)
		return
	}
	ctx, delivery := gateway.WithDelivery(r.Context())
	defer httpio.ConfirmDelivery(w, delivery)
	lifetime, end := context.WithCancel(ctx)
	defer end()
	scope := requestScope{local{h.gateway, who}, lifetime, new(argumentStash), r.PathValue("target")}
	e := readEnvelope(message)
	h.running.follow(lifetime, end, who, &e)

	if e.isPlainCall(r) {
		if scope.target != "" {
			result, err := scope.callTool(withScope(lifetime, scope), &e.Params.toolCall)
			e.respond(w, result, err)
			return
		}
		if t := h.toolServer(who).tool(e.Params.Name); t.run != nil {
			result, err := t.answer(withScope(lifetime, scope), e.Params.Arguments).members()
			e.respond(w, result, err)
			return
		}
	}
	r = r.WithContext(withScope(ctx, scope))
	r.Body = io.NopCloser(bytes.NewReader(message))
	h.sdk.ServeHTTP(w, r)
}

// admit checks the caller and the target, and reads the message.
func (h *handler) admit(r *http.Request) (who gateway.Caller, message []byte, err error) {
	if who, err = httpio.Identify(h.gateway, r); err == nil {
		err = requireAgent(who.Role)
	}
	if target := r.PathValue("target"); err == nil && target != "" {
		_, err = h.gateway.Config().ToolTarget(target)
	}
	if err != nil {
		return who, nil, err
	}
	who.Via = "mcp"
	message, err = h.uploads.Read(who, r)
	return who, bytes.TrimPrefix(message, []byte("\ufeff")), err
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

func (l local) Tools(ctx context.Context, target string, q api.ToolsQuery) (api.Tools, error) {
	return l.gateway.Tools(ctx, l.who, target, q)
}

func (l local) Catalog(ctx context.Context) (api.Catalog, error) {
	return l.gateway.Catalog(ctx, l.who)
}
