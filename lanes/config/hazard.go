package config

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/inturn-gateway/inturn/events"
)

// Hazard says how a write could pass as this action's read, or is empty if none plainly could.
func (a *Action) Hazard() string {
	if !a.Policy.Read || a.Policy.GraphQL != "" || a.Policy.Approval == events.Deny {
		return ""
	}
	passes := "unordered"
	if a.Policy.Approval != events.Ask {
		passes = "unreviewed and unordered"
	}
	for _, r := range a.routes {
		switch {
		case r.command && !r.namesProgram():
			return fmt.Sprintf("%q runs any program, so writes would pass %s; name the program", r.text, passes)
		case r.command:
		case strings.Contains(strings.ToLower(r.text), "graphql"):
			return fmt.Sprintf("%q also matches mutations, which would pass %s; add graphql: query", r.text, passes)
		case !isReadMethod(r.method) && r.method != http.MethodOptions:
			return fmt.Sprintf("%q is not a GET, so any writes or mutations sent to it would pass %s; "+
				"remove read: true unless it can change nothing, or add graphql: query", r.text, passes)
		}
	}
	return ""
}
