package access

import (
	"net/http"
	"slices"
	"strings"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/api"
)

// Callers is a set of callers.
type Callers struct {
	Public bool // anyone, even without a token
	Agents bool
	Roles  []events.ReviewerRole // reviewers with one of these
}

func anyOf(sets ...Callers) Callers {
	var all Callers
	for _, set := range sets {
		all.Agents, all.Roles = all.Agents || set.Agents, append(all.Roles, set.Roles...)
	}
	return all
}

// Include reports whether the token's holder is among the callers.
func (c Callers) Include(t *events.Token) bool {
	return c.Public || c.Agents && t.Role == events.Agent || slices.ContainsFunc(c.Roles, t.Has)
}

// String describes the callers, as in "agent, or reviewer with the role review or audit".
func (c Callers) String() string {
	var kinds []string
	if c.Public {
		return "anyone"
	}
	if c.Agents {
		kinds = append(kinds, "agent")
	}
	if len(c.Roles) > 0 {
		kinds = append(kinds, "reviewer with the role "+JoinRoles(c.Roles, " or "))
	}
	return strings.Join(kinds, ", or ")
}

// JoinRoles writes roles as text.
func JoinRoles(roles []events.ReviewerRole, separator string) string {
	names := make([]string, len(roles))
	for i, role := range roles {
		names[i] = string(role)
	}
	return strings.Join(names, separator)
}

// Check refuses a token that may not call the operation, with a 403 that names the fix.
func Check(t *events.Token, o Operation) error {
	switch callers := o.Callers(); {
	case limits(t.Lanes) && callers.Include(t) && o.NeedsAllLanes():
		return api.Errorf(http.StatusForbidden, "%s concerns every lane, and %s has only %s; ask someone who has no lanes limit",
			o, t.Name, strings.Join(t.Lanes, ", "))
	case callers.Include(t):
		return nil
	case t.Role == events.Agent:
		return api.Errorf(http.StatusForbidden, "%s is an agent, and this is for reviewers; agents never decide", t.Name)
	case len(callers.Roles) == 0:
		return api.Errorf(http.StatusForbidden, "%s is a reviewer, and this is for agents; use an agent's token", t.Name)
	default:
		return api.Errorf(http.StatusForbidden, "%s needs the role %s, and %s has only %s; %s",
			o, JoinRoles(callers.Roles, " or "), t.Name, JoinRoles(t.Roles, " and "), howToGain(t, callers.Roles[0]))
	}
}

func howToGain(t *events.Token, role events.ReviewerRole) string {
	roles := append(slices.Clone(t.Roles), role)
	if t.SignsIn {
		return "an operator can give that role to one of your groups in the configuration"
	}
	if t.CreatedBy != "" {
		return "an admin can revoke this token and make another with `inturn token create " + t.Name + " --roles " + JoinRoles(roles, ",") + "`"
	}
	return "write `roles: [" + JoinRoles(roles, ", ") + "]` under reviewers." + t.Name + " in the configuration, and reload it"
}
