package config

import (
	"net/http"
	"slices"
	"strings"

	"github.com/inturn-gateway/inturn/lanes/api"
)

// Denial is the error for a call that the configuration forbids.
type Denial struct {
	Action  string // empty if the call is denied for matching none
	problem *api.Problem
}

func (d *Denial) Error() string { return d.problem.Detail }

func (d *Denial) Unwrap() error { return d.problem }

func deny(action, format string, args ...any) error {
	return &Denial{action, api.Errorf(http.StatusForbidden, format, args...)}
}

// denial refuses a call if one of the target's deny patterns fits it.
func (t *Target) denial(fits func(*route) bool) error {
	i := slices.IndexFunc(t.denials, fits)
	if i < 0 {
		return nil
	}
	r, because := t.denials[i], ""
	if r.action.Description != "" {
		because = " (" + strings.TrimRight(r.action.Description, ".\n") + ")"
	}
	return deny(r.action.Name, "the action %s denies %s%s; do not repeat the call", r.action.Name, r.text, because)
}
