// Package http is the channel to web services. It matches a request by its method and path, sends it
// over HTTP/1.1, and reads the outcome from the status and the body.
package http

import (
	"github.com/inturn-gateway/inturn/channels"
	"github.com/inturn-gateway/inturn/lanes/api"
)

// Channel implements [channels.Channel].
type Channel struct{}

var info = channels.Info{
	Name: "http", Article: "an", Title: "HTTP",
	Key: "url", KeyExample: "https://host",
	TargetKeys: targetKeys{}, ActionKeys: actionKeys{},
	Tools: []channels.Tool{requestTool}, ActionFields: actionFields,
	RequestFields: "method and path",
	Checked:       "accepts connections",
	Facts:         facts,
	LaneSources:   []string{"query", "form", "json"},
}

// Info implements [channels.Channel].
func (Channel) Info() *channels.Info { return &info }

// Uses implements [channels.Channel].
func (Channel) Uses(req *api.Request) bool {
	return len(req.Method)+len(req.Path)+len(req.Query)+len(req.Headers)+len(req.JSON)+len(req.Form)+len(req.Body)+len(req.BodyBase64) > 0
}
