package channels

import (
	"context"
	"fmt"

	"github.com/inturn-gateway/inturn/events"
)

// ToolLister is a [Sender] whose target says which tools it has. The gateway records the first list,
// and binds each call to its tool as recorded: [Request.Build] sets Policy.Tool, the gateway adds
// Policy.ToolDigest, and Send applies [CheckTool].
type ToolLister interface {
	// ListTools asks the target. The list must not be changed.
	ListTools(context.Context) (*events.Tools, error)
	// LastTools returns the last list that the target gave, or nil. It does not block.
	LastTools() *events.Tools
}

// ToolMatcher is the [Target] of a [ToolLister].
type ToolMatcher interface {
	// ActionOf returns the action that a tool matches, or nil. Its error is a [*Denial].
	ActionOf(tool string) (*Action, error)
}

// ToolLister returns a target's sender if that lists tools, and otherwise nil.
func (s *Set) ToolLister(target string) (lister ToolLister) {
	if shared := s.senders[target]; shared != nil {
		lister, _ = shared.Sender.(ToolLister)
	}
	return lister
}

// CheckTool returns an error unless a call's tool is offered just as it was when the call got its ticket.
func CheckTool(target string, p *events.Policy, offered *events.Tools) error {
	switch digest := offered.Named(p.Tool).Digest; {
	case p.Tool == "":
		return nil
	case digest == "":
		return fmt.Errorf("the server has no tool %q; `inturn tools list %s` shows those that it has", p.Tool, target)
	case digest != p.ToolDigest:
		return fmt.Errorf("the tool %q is new or has changed, so it is withheld until an admin runs `inturn tools accept %s`", p.Tool, target)
	}
	return nil
}
