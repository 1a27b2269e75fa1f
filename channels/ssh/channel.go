// Package ssh is the channel to hosts. It matches a command by its words, runs it over SSH as the
// user's ssh config would, and reads the outcome from the exit status.
package ssh

import (
	"github.com/inturn-gateway/inturn/channels"
	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/expr"
)

// Channel implements [channels.Channel].
type Channel struct{}

var info = channels.Info{
	Name: "ssh", Article: "an", Title: "SSH",
	Key: "ssh", KeyExample: "user@host",
	TargetKeys: targetKeys{}, ActionKeys: actionKeys{},
	Tools: []channels.Tool{execTool}, ActionFields: actionFields,
	Facts:         map[string]expr.Type{"command": expr.Text},
	RequestFields: "command and stdin",
	Checked:       "has a known host key and accepts the login",
}

// Info implements [channels.Channel].
func (Channel) Info() *channels.Info { return &info }

// Uses implements [channels.Channel].
func (Channel) Uses(req *api.Request) bool {
	return len(req.Command)+len(req.Stdin)+len(req.StdinBase64) > 0
}

// Identify implements [channels.Channel].
func (Channel) Identify(c *events.Call, id *channels.Identity) {
	id.Text(c.Command)
	id.Bytes(c.Stdin)
}
