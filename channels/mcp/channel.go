// Package mcp is the channel to MCP servers, local over stdio or remote over HTTP. It matches a call
// by the name of its tool, and sends it only while that tool is as it was accepted.
//
// It writes the JSON-RPC exchange itself. The SDK's client sends a call again after an authorization or
// a request for input, rounds large numbers, and cannot say whether a call has left.
package mcp

import (
	"github.com/inturn-gateway/inturn/channels"
	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/expr"
)

// Channel implements [channels.Channel].
type Channel struct{}

var info = channels.Info{
	Name: "mcp", Article: "an", Title: "MCP",
	Key: "mcp", KeyExample: "{command: [PROGRAM]}",
	TargetKeys: targetKeys{}, ActionKeys: actionKeys{},
	ActionFields: channels.Fields{
		"tool":      channels.Field("string", "The name of the server's tool. Needed only where the action matches several."),
		"arguments": channels.Field("object", "The arguments of that tool, as an object and not a string."),
	},
	RequestFields: "tool and arguments",
	Checked:       "answers and lists its tools",
	Facts:         map[string]expr.Type{"tool": expr.Text, "args": expr.Data},
	LaneSources:   []string{"args"},
}

// Info implements [channels.Channel].
func (Channel) Info() *channels.Info { return &info }

// Uses implements [channels.Channel].
func (Channel) Uses(req *api.Request) bool { return len(req.Tool)+len(req.Arguments) > 0 }

// Identify implements [channels.Channel].
func (Channel) Identify(c *events.Call, id *channels.Identity) { id.Bytes(c.Payload) }
