package gateway

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"unicode/utf8"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/access"
	"github.com/inturn-gateway/inturn/lanes/api"
)

var (
	errStopping = api.Errorf(http.StatusServiceUnavailable, "the gateway is stopping; try again when it is back")
	errNoToken  = api.Errorf(http.StatusUnauthorized, "the token is missing, wrong or revoked; an admin makes one with `inturn token create`")
)

func unwritable(err error) error {
	return api.Errorf(http.StatusServiceUnavailable, "the log cannot be written: %v", err)
}

func unreadable(err error) error {
	if _, ok := errors.AsType[*api.Problem](err); ok || err == nil {
		return err
	}
	if fault, ok := errors.AsType[*events.DamageError](err); ok {
		return damaged(fault.Lane, fault.Error())
	}
	return api.Errorf(http.StatusServiceUnavailable, "the log cannot be read: %v", err)
}

func damaged(lane, why string) error {
	return api.Errorf(http.StatusServiceUnavailable,
		"stopped by damage to the log (%s); an admin starts it again with `inturn recover %s --reason TEXT`", why, lane)
}

func badInput(format string, args ...any) error {
	return api.Errorf(http.StatusBadRequest, format, args...)
}

func noTicket(id *identity, ref api.Ref) error {
	if id.Role == events.Reviewer {
		return api.Errorf(http.StatusNotFound, "there is no ticket %s; `inturn cards` lists the open ones", ref)
	}
	return api.Errorf(http.StatusNotFound, "there is no ticket %s for you; `inturn tickets` lists yours", ref)
}

// checkText refuses a text that is too long or could not be stored as it is.
func checkText(what, text string, limit int) error {
	switch {
	case len(text) > limit:
		return api.Errorf(http.StatusRequestEntityTooLarge, "%s has %d bytes, and the limit is %d; shorten it", what, len(text), limit)
	case !utf8.ValidString(text):
		return badInput("%s is not UTF-8; send it as UTF-8 text", what)
	}
	return nil
}

func (g *Gateway) requireReason(who Caller, reason, what string) error {
	if strings.TrimSpace(reason) == "" {
		return badInput("%s needs a reason; say what you checked", what)
	}
	return g.checkReason(who, reason)
}

func checkLane(lane string) error {
	if !api.IsName(lane) {
		return badInput("%.200q is not a lane's name, which holds only a-z, 0-9, - and _; `inturn lanes` lists them", lane)
	}
	return nil
}

// refusal explains why the rules refused to act on a ticket, which now stands as t.
func refusal(err error, ref api.Ref, t *lanes.Ticket, verb access.Operation) error {
	problem := api.Errorf(http.StatusConflict, "cannot %s %s: ", verb, ref)
	switch {
	case errors.Is(err, lanes.ErrWrongDigest):
		problem.Detail += "the digest is not this card's; look at the card again"
	case errors.Is(err, lanes.ErrAlreadyVoted):
		problem.Detail += "you have approved it already, and it needs a different reviewer"
	case errors.Is(err, lanes.ErrNotReviewer):
		problem = api.Errorf(http.StatusForbidden, "only %s may %s %s", strings.Join(t.Admission().Policy.Reviewers, ", "), verb, ref)
	case errors.Is(err, lanes.ErrDeputy):
		problem = api.Errorf(http.StatusForbidden, "cannot %s %s: its action has a quorum or names its reviewers, and a token "+
			"from `inturn token create` counts for neither; an operator can list you under reviewers in the configuration", verb, ref)
	default:
		problem.Detail += standing(t)
	}
	problem.Ref, problem.State = ref.String(), t.State
	return problem
}

// standing says what state a ticket is in and who put it there.
func standing(t *lanes.Ticket) string {
	switch d := t.Decision; {
	case t.Resolution != nil:
		return fmt.Sprintf("it is %s; %s resolved it as %s", t.State, t.Resolution.Actor, t.Resolution.Resolution)
	case d == nil:
		return "it is " + string(t.State)
	case d.Actor == "":
		return fmt.Sprintf("it is already %s (%s by %s)", t.State, d.Kind, d.Via)
	default:
		return fmt.Sprintf("it is already %s (%s by %s via %s)", t.State, d.Kind, d.Actor, d.Via)
	}
}
