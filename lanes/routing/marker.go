package routing

import (
	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/events/redact"
)

const markerWarning = "The call contains " + redact.Marker + ", perhaps encoded. The gateway puts that marker in place of " +
	"a secret in an answer, so this write may overwrite the real secret with it."

// holdsMarker reports whether a call looks like a redacted answer that is being written back.
func holdsMarker(call *events.Call) bool {
	for _, value := range call.Headers {
		if redact.HoldsMarker([]byte(value)) {
			return true
		}
	}
	return redact.HoldsMarker(call.Body) || redact.HoldsMarker(call.Stdin) || redact.HoldsMarker(call.Payload) ||
		redact.HoldsMarker([]byte(call.Path)) || redact.HoldsMarker([]byte(call.Command))
}
