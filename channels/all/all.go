// Package all lists the channels. It is the only package that the gateway reaches them through.
package all

import (
	"strconv"

	"github.com/inturn-gateway/inturn/channels"
	"github.com/inturn-gateway/inturn/channels/http"
	"github.com/inturn-gateway/inturn/channels/mcp"
	"github.com/inturn-gateway/inturn/channels/postgres"
	"github.com/inturn-gateway/inturn/channels/ssh"
	"github.com/inturn-gateway/inturn/events"
)

// Channels has one entry for each protocol.
var Channels = []channels.Channel{
	http.Channel{},
	ssh.Channel{},
	mcp.Channel{},
	postgres.Channel{},
}

// Named returns the channel of that name, or nil if this version of inturn has none.
func Named(name string) channels.Channel {
	for _, channel := range Channels {
		if channel.Info().Name == name {
			return channel
		}
	}
	return nil
}

// Identify returns a number that is the same for every try of one call by one agent, and holds only
// within this process. It covers what the agent asked for, and nothing that the configuration adds.
func Identify(agent string, a *events.Admission) uint64 {
	id := channels.NewIdentity()
	id.Text(agent, a.Call.Target, a.Call.ChannelName(), strconv.FormatBool(a.Policy.Read))
	id.Text(a.After...)
	if channel := Named(a.Call.ChannelName()); channel != nil {
		channel.Identify(&a.Call, id)
	}
	return id.Sum()
}
