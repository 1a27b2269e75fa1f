package api

import (
	"strings"

	"github.com/inturn-gateway/inturn/events"
)

// TraceFrom gives a request that has no trace context the one in the headers that it came with.
func (r *Request) TraceFrom(header map[string][]string) {
	if r.Traceparent != "" {
		return
	}
	for name, values := range header {
		switch { // NATS keeps the letter case of a name
		case strings.EqualFold(name, events.TraceparentHeader):
			r.Traceparent = strings.Join(values, ",")
		case strings.EqualFold(name, events.TracestateHeader):
			r.Tracestate = strings.Join(values, ",")
		}
	}
}
