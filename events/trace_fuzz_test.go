package events_test

import (
	"testing"

	"golang.org/x/net/http/httpguts"

	"github.com/inturn-gateway/inturn/events"
)

// What is kept of a trace context can be sent as two headers, and the next gateway keeps all of it.
func FuzzParseTrace(f *testing.F) {
	f.Add("00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01", "a=1, b@c=2 3,bad,d=\r\nX: y")
	f.Add(" 01-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01-\n", "")
	f.Fuzz(func(t *testing.T, parent, state string) {
		if trace := events.ParseTrace(parent, state); trace != nil {
			same(t, "fit for headers", httpguts.ValidHeaderFieldValue(trace.Parent+trace.State), true)
			same(t, "read again", events.ParseTrace(trace.Parent, trace.State), trace)
		}
	})
}
