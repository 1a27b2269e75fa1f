package mcpserver

import (
	"context"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/inturn-gateway/inturn/lanes/api"
)

const targetInstructions = `This server is reached through the inturn gateway, where a call may need a person's approval. If a tool answers
that its ticket is pending, approved or dispatched, call wait_ticket for the result, and do not repeat the call.`

// ticketTools are offered beside a target's own, and hide any of their names.
var ticketTools = []tool{waitTool(), cancelTool()}

func ticketTool(name string) int {
	return slices.IndexFunc(ticketTools, func(t tool) bool { return t.name == name })
}

// newTargetServer returns a server that stands in for the target of each request's scope.
func newTargetServer(version string) *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "inturn", Version: version}, &mcp.ServerOptions{SetCacheable: cachePrivately})
	server.AddReceivingMiddleware(restoreArguments, endWithClient, standIn)
	return server
}

// standIn answers what concerns the target, and leaves the protocol's own requests to the SDK.
func standIn(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
		if method != "tools/list" && method != "tools/call" && !slices.Contains(api.MCPReads, method) {
			result, err := next(ctx, method, request)
			switch result := result.(type) {
			case *mcp.InitializeResult:
				if err == nil {
					result.Capabilities, result.Instructions = introduce(ctx)
				}
			case *mcp.DiscoverResult:
				if err == nil {
					result.Capabilities, result.Instructions = introduce(ctx)
				}
			}
			return result, err
		}
		call, err := callOf(method, request)
		if err != nil {
			return nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: "_meta is not valid: " + err.Error()}
		}
		var result members
		switch scope := scopeOf(ctx); method {
		case "tools/list":
			result, err = scope.listTools(ctx)
		case "tools/call":
			result, err = scope.callTool(ctx, &call)
		default:
			result, err = scope.read(ctx, &call)
		}
		if err != nil {
			return nil, asRPCError(err)
		}
		return &rawResult{members: result.forVersion(call.Meta.Version, method)}, nil
	}
}

// callOf gives a request that is not for a tool its method as the name, and its parameters as the arguments.
func callOf(method string, request mcp.Request) (call toolCall, _ error) {
	if request, ok := request.(*mcp.CallToolRequest); ok {
		call.Name, call.Arguments = request.Params.Name, []byte(request.Params.Arguments)
		return call, json.Unmarshal(encoded(request.Params.Meta), &call.Meta)
	}
	var params members
	err := json.Unmarshal(encoded(request.GetParams()), &params)
	if meta := params["_meta"]; meta != nil {
		err = json.Unmarshal(meta, &call.Meta)
		delete(params, "_meta")
	}
	call.Name, call.Arguments = method, params.encode()
	return call, err
}

// introduce says what the target offers. While that is not known it claims everything, since a client asks only once.
func introduce(ctx context.Context) (*mcp.ServerCapabilities, string) {
	scope := scopeOf(ctx)
	tools, err := scope.gateway.Tools(ctx, scope.target, api.ToolsQuery{Recorded: true})
	offers := func(feature string) bool { return err != nil || slices.Contains(tools.Features, feature) }
	capabilities := &mcp.ServerCapabilities{Tools: new(mcp.ToolCapabilities)}
	if offers("resources") {
		capabilities.Resources = new(mcp.ResourceCapabilities)
	}
	if offers("prompts") {
		capabilities.Prompts = new(mcp.PromptCapabilities)
	}
	if offers("completions") {
		capabilities.Completions = new(mcp.CompletionCapabilities)
	}
	return capabilities, strings.TrimSpace(tools.Instructions + "\n\n" + targetInstructions)
}

func (s requestScope) listTools(ctx context.Context) (members, error) {
	tools, err := s.gateway.Tools(ctx, s.target, api.ToolsQuery{})
	if err != nil {
		return nil, err
	}
	var definitions [][]byte
	for _, t := range tools.Tools {
		if ticketTool(t.Name) < 0 {
			definitions = append(definitions, t.Definition)
		}
	}
	for _, t := range ticketTools {
		definitions = append(definitions, encoded(t.definition()))
	}
	return members{"tools": list(definitions...)}, nil
}
