// Package mcpserver offers an agent's calls as MCP tools, on stdio and over HTTP.
//
// MCP clients give up early and resend freely. So a tool answers within seconds, with a ticket
// that is still open if need be, and a resent call joins its ticket. No tool decides anything.
package mcpserver

import (
	"context"
	"maps"
	"net/http"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/api"
)

const (
	// answerWithin keeps every tool but wait_ticket under the 3 s that the most impatient client allows.
	answerWithin = 2800 * time.Millisecond
	// resultWait is the part of that which a call that needs no reviewer has to finish.
	resultWait = 2 * time.Second
	// defaultWait ends before the 5 s after which the OpenAI Agents SDK gives up on a tool.
	defaultWait = 4 * time.Second
	maxWait     = 45 * time.Second
)

const instructions = `inturn stands between you and remote systems, and holds their credentials. Each call gets a ticket in a lane,
may need a person's approval, and is sent in ticket order. A ticket that is pending, approved or dispatched
is not an error: call wait_ticket until it is settled, and do not repeat the call. Parallel calls get their
tickets in any order; use "after" when order matters. list_actions shows what you may call.`

// agentGateway is the gateway as one agent sees it, in this process or across a connection.
type agentGateway interface {
	// Submit joins a repeat to its ticket, and gives a call that needs no reviewer resultWait to finish.
	// It is one step, so that a second call of the same kind meanwhile is not taken for a retry.
	Submit(ctx context.Context, request *api.Request) (api.Ticket, error)
	// Wait returns a ticket once it is settled, or as it stands after the limit.
	Wait(ctx context.Context, ref string, limit time.Duration) (api.Ticket, error)
	Cancel(ctx context.Context, ref string, decision api.Decision) (api.Ticket, error)
	Tickets(ctx context.Context, state api.State, page api.Page) (api.Tickets, error)
	Catalog(ctx context.Context) (api.Catalog, error)
	Tools(ctx context.Context, target string, q api.ToolsQuery) (api.Tools, error)
}

// requestScope is what a tool needs from its transport: the gateway as the caller sees it, a context
// that ends when the client leaves, and the stash of large arguments.
type requestScope struct {
	gateway  agentGateway
	lifetime context.Context
	stash    *argumentStash
	target   string // the one that is stood in for, if any
}

type scopeKey struct{}

func withScope(ctx context.Context, v requestScope) context.Context {
	return context.WithValue(ctx, scopeKey{}, v)
}

func scopeOf(ctx context.Context) requestScope { return ctx.Value(scopeKey{}).(requestScope) }

func requireAgent(role events.Role) error {
	if role != events.Agent {
		return api.Errorf(http.StatusForbidden, "MCP is for agents, and this is a %s's token; make one with `inturn token create NAME`", role)
	}
	return nil
}

// toolServer is an MCP server whose tools follow one agent's catalog.
type toolServer struct {
	sdk *mcp.Server

	mu      sync.Mutex
	catalog api.Catalog
	offered map[string]tool
}

func newToolServer(version string, announcesChanges bool) *toolServer {
	s := &toolServer{sdk: mcp.NewServer(&mcp.Implementation{Name: "inturn", Version: version}, &mcp.ServerOptions{
		Instructions: instructions,
		Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{ListChanged: announcesChanges}},
		SetCacheable: cachePrivately,
	})}
	s.sdk.AddReceivingMiddleware(restoreArguments, endWithClient, s.keepCurrent)
	s.offer(api.Catalog{})
	return s
}

func cachePrivately(_ context.Context, _ mcp.Request, c *mcp.Cacheable) { c.CacheScope = "private" }

// endWithClient is needed since the SDK would let a wait run on after its client has gone, and hold up the shutdown.
func endWithClient(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(scopeOf(ctx).lifetime, cancel)()
		return next(ctx, method, request)
	}
}

// keepCurrent reads the catalog again before tools are listed, and before one is called unknown.
func (s *toolServer) keepCurrent(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
		call, isCall := request.(*mcp.CallToolRequest)
		if method == "tools/list" || isCall && s.tool(call.Params.Name).run == nil {
			_, _ = s.refresh(ctx) // while the gateway is away the known tools stay, and a call says what is wrong
		}
		return next(ctx, method, request)
	}
}

func (s *toolServer) refresh(ctx context.Context) (api.Catalog, error) {
	ctx, cancel := context.WithTimeout(ctx, answerWithin)
	defer cancel()
	catalog, err := scopeOf(ctx).gateway.Catalog(ctx)
	if err == nil {
		s.offer(catalog)
	}
	return catalog, err
}

// tool returns the zero tool for one that is not offered.
func (s *toolServer) tool(name string) tool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.offered[name]
}

func (s *toolServer) offer(catalog api.Catalog) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.offered != nil && reflect.DeepEqual(catalog, s.catalog) {
		return
	}
	tools := append(channelTools(catalog), waitTool(), cancelTool(), ticketsTool(), actionsTool(s.refresh))
	for _, action := range catalog.Actions { // the configuration refuses an action named like one of those
		tools = append(tools, actionTool(action))
	}
	offered := map[string]tool{}
	for _, t := range tools {
		s.sdk.AddTool(t.definition(), t.handle)
		offered[t.name] = t
		delete(s.offered, t.name)
	}
	s.sdk.RemoveTools(slices.Collect(maps.Keys(s.offered))...)
	s.catalog, s.offered = catalog, offered
}
