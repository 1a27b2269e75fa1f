package gateway

import (
	"slices"
	"strings"

	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/internal/problem"
	"github.com/inturn-gateway/inturn/projections/index"
)

// checkReason refuses a reason that cannot be stored.
func (g *Gateway) checkReason(who Caller, reason string) error {
	if err := problem.CheckText("the reason", reason, api.MaxReasonBytes); err != nil {
		return err
	}
	return g.identities().RefuseTokens(who, api.Reasoned{Reason: reason})
}

func (g *Gateway) requireReason(who Caller, reason, refusal string) error {
	if strings.TrimSpace(reason) == "" {
		return problem.BadInput("%s", refusal)
	}
	return g.checkReason(who, reason)
}

// checkStateFilter takes a state, "open", or "" for all.
func checkStateFilter(state api.State) error {
	if state != "" && state != index.AnyOpen && !slices.Contains(lanes.States(), state) {
		return problem.BadInput("%.40q is not a state; use open or one of %v", state, lanes.States())
	}
	return nil
}

// checkLaneFilter takes a lane's name, or "" for all lanes.
func checkLaneFilter(lane string) error {
	if lane == "" {
		return nil
	}
	return checkLaneName(lane)
}

func checkLaneName(lane string) error {
	if !api.IsName(lane) {
		return problem.BadInput("%.200q is not a lane's name, which holds only a-z, 0-9, - and _; `inturn lanes` lists them", lane)
	}
	return nil
}
