package admission

import (
	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/api"
)

// traceOf returns the trace context that a call's target will see: the one among the call's own
// headers if there is one, and otherwise its caller's.
func traceOf(req *api.Request, call *events.Call) *events.Trace {
	if parent, own := call.Headers[events.TraceparentHeader]; own {
		return events.ParseTrace(parent, call.Headers[events.TracestateHeader])
	}
	return events.ParseTrace(req.Traceparent, req.Tracestate)
}
