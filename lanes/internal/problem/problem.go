// Package problem holds the refusals that several parts of the gateway give. Each is an *api.Problem.
package problem

import (
	"errors"
	"net/http"
	"unicode/utf8"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/api"
)

// ErrStopping refuses a request to a gateway that is shutting down.
var ErrStopping = api.Errorf(http.StatusServiceUnavailable, "the gateway is stopping; try again when it is back")

// Is reports whether err is a problem that can go to the caller as it is.
func Is(err error) bool {
	_, ok := errors.AsType[*api.Problem](err)
	return ok
}

// BadInput is a 400.
func BadInput(format string, args ...any) error {
	return api.Errorf(http.StatusBadRequest, format, args...)
}

// CheckText refuses a text that is too long or could not be stored as it is.
func CheckText(what, text string, limit int) error {
	switch {
	case len(text) > limit:
		return api.Errorf(http.StatusRequestEntityTooLarge, "%s has %d bytes, and the limit is %d; shorten it", what, len(text), limit)
	case !utf8.ValidString(text):
		return BadInput("%s is not UTF-8; send it as UTF-8 text", what)
	}
	return nil
}

// Unwritable reports a failed write to the log.
func Unwritable(err error) error {
	return api.Errorf(http.StatusServiceUnavailable, "the log cannot be written: %v", err)
}

// Unreadable reports a failed read of the log. It returns nil, or a problem, unchanged.
func Unreadable(err error) error {
	if err == nil || Is(err) {
		return err
	}
	if damage, ok := errors.AsType[*events.DamageError](err); ok {
		return Damaged(damage.Lane, damage.Error())
	}
	return api.Errorf(http.StatusServiceUnavailable, "the log cannot be read: %v", err)
}

// Damaged refuses a request to a lane that damage has stopped.
func Damaged(lane, why string) error {
	return api.Errorf(http.StatusServiceUnavailable,
		"stopped by damage to the log (%s); an admin starts it again with `inturn recover %s --reason TEXT`", why, lane)
}
