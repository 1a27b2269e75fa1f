package http

import (
	"net/http"

	"github.com/inturn-gateway/inturn/events"
)

// addTrace passes the caller's trace context on, and replaces no header that was approved. It comes
// after the credential, so that no signature covers what a proxy on the way may change.
func addTrace(header http.Header, trace *events.Trace) {
	if trace == nil || header[events.TraceparentHeader] != nil {
		return
	}
	header[events.TraceparentHeader] = []string{trace.Parent}
	if trace.State != "" && header[events.TracestateHeader] == nil {
		header[events.TracestateHeader] = []string{trace.State}
	}
}
