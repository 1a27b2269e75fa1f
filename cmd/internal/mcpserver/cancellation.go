package mcpserver

import (
	"context"
	"sync"

	"github.com/inturn-gateway/inturn/lanes/gateway"
)

// runningCalls ends a call over HTTP when its client cancels it. Some clients that time out say so
// in a second request and leave the first one open; its answer would be thrown away unread. The SDK
// cannot connect the two, because it keeps no session here.
//
// Two clients of one agent may use the same id. A call that is ended by mistake only stops waiting,
// and answers with its ticket as it stands.
type runningCalls struct {
	mu   sync.Mutex
	ends map[callName]map[context.Context]context.CancelFunc
}

type callName struct{ agent, session, id string }

// follow takes in one message: a call, which runs until lifetime ends, or a cancellation.
func (c *runningCalls) follow(lifetime context.Context, end context.CancelFunc, who gateway.Caller, m *envelope) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch m.Method {
	case "notifications/cancelled":
		for _, end := range c.ends[callName{who.Name, who.Session, string(m.Params.RequestID)}] {
			end()
		}
	case "tools/call", "resources/read", "prompts/get":
		name := callName{who.Name, who.Session, string(m.ID)}
		if c.ends == nil {
			c.ends = map[callName]map[context.Context]context.CancelFunc{}
		}
		if c.ends[name] == nil {
			c.ends[name] = map[context.Context]context.CancelFunc{}
		}
		c.ends[name][lifetime] = end
		context.AfterFunc(lifetime, func() { c.forget(lifetime, name) })
	}
}

func (c *runningCalls) forget(lifetime context.Context, name callName) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if delete(c.ends[name], lifetime); len(c.ends[name]) == 0 {
		delete(c.ends, name)
	}
}
