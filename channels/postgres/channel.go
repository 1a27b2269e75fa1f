// Package postgres is the channel to PostgreSQL databases. A call is one transaction.
//
// A select runs read-only and is rolled back. An execute is committed only if the database counts no
// more changed rows than its card allows. Its transaction's id is recorded before COMMIT, so that the
// database can be asked for the outcome if the answer is lost.
package postgres

import (
	"github.com/inturn-gateway/inturn/channels"
	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/expr"
)

// Channel implements [channels.Channel].
type Channel struct{}

var info = channels.Info{
	Name: "postgres", Article: "a", Title: "PostgreSQL",
	Key: "postgres", KeyExample: "postgres://user@host/database",
	TargetKeys: targetKeys{}, ActionKeys: actionKeys{},
	Tools: []channels.Tool{selectTool, executeTool}, ActionFields: channels.Overlay(selectTool.Fields, executeTool.Fields),
	Facts:         map[string]expr.Type{"sql": expr.Text, "max_rows": expr.Number},
	RequestFields: "select or execute, with args and max_rows",
	Checked:       "accepts the login",
}

// Info implements [channels.Channel].
func (Channel) Info() *channels.Info { return &info }

// Uses implements [channels.Channel].
func (Channel) Uses(req *api.Request) bool {
	return len(req.Select)+len(req.Execute)+len(req.Args) > 0 || req.MaxRows != nil
}

// Identify implements [channels.Channel].
func (Channel) Identify(c *events.Call, id *channels.Identity) { id.Bytes(c.Payload) }
