package routing

import (
	"slices"

	"github.com/inturn-gateway/inturn/events"
)

// Permits reports whether a token's limits let it make a call on target. The action is empty for a
// call that matches none, and a token that is limited to some actions can make no such call.
func Permits(t events.Token, target, action string) bool {
	return (len(t.Targets) == 0 || slices.Contains(t.Targets, target)) &&
		(len(t.Actions) == 0 || slices.Contains(t.Actions, action))
}
