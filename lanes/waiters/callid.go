package waiters

import (
	"github.com/inturn-gateway/inturn/channels/all"
	"github.com/inturn-gateway/inturn/events"
)

// CallID is the same for every try of one call by one agent. It holds only within this process.
type CallID uint64

// Identify returns the id of a call by this agent.
func Identify(agent string, a *events.Admission) CallID { return CallID(all.Identify(agent, a)) }
