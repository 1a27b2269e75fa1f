// Command upstream is the MCP server behind every peer. It serves stdio, or HTTP with -listen.
package main

import (
	"context"
	"flag"
	"log"
	"net/http"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/inturn-gateway/inturn/harness/mcpbench/internal/notes"
)

type key struct {
	ID string `json:"id"`
}

type note struct {
	ID   string `json:"id"`
	Text string `json:"text"`
}

func addTool[In any](s *mcp.Server, name, description string, answer func(In) string) {
	mcp.AddTool(s, &mcp.Tool{Name: name, Description: description},
		func(_ context.Context, _ *mcp.CallToolRequest, in In) (*mcp.CallToolResult, any, error) {
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: answer(in)}}}, nil, nil
		})
}

func main() {
	listen := flag.String("listen", "", "serve streamable HTTP on this address instead of stdio")
	flag.Parse()

	var stored sync.Map
	s := mcp.NewServer(&mcp.Implementation{Name: "notes", Version: "1"}, nil)
	addTool(s, "get_note", "Reads a short note.", func(k key) string { return notes.Small(k.ID) })
	addTool(s, "get_large", "Reads a long note.", func(k key) string { return notes.Large(k.ID) })
	addTool(s, "put_note", "Stores a note in memory.", func(n note) string {
		stored.Store(n.ID, n.Text)
		return notes.Stored(n.ID, n.Text)
	})

	if *listen != "" {
		server := func(*http.Request) *mcp.Server { return s }
		options := &mcp.StreamableHTTPOptions{JSONResponse: true}
		log.Fatal(http.ListenAndServe(*listen, mcp.NewStreamableHTTPHandler(server, options)))
	}
	if err := s.Run(context.Background(), &mcp.StdioTransport{}); err != nil {
		log.Fatal(err)
	}
}
