package mark

import (
	"slices"
	"testing"

	"github.com/inturn-gateway/inturn/events"
)

// Whatever a crash leaves in a mark, a revocation that is written after it is read back.
func FuzzParse(f *testing.F) {
	sound := header{Progress: Progress{Event: events.ID{1}, Ticket: 42}, log: events.ID{2}}
	f.Add(sound.appendLine(nil), []byte("\ntoken ab\nsess"))
	f.Fuzz(func(t *testing.T, first, rest []byte) {
		h, ok := parseHeader(first)
		if !ok && h != (header{}) {
			t.Errorf("a damaged line gives %+v", h)
		}
		later := Revocation{Session: "later"}
		text := later.appendLine(append(h.appendLine(nil), rest...))
		if again, ok := parseHeader(text); !ok || again != h || !slices.Contains(parseRevocations(text), later) {
			t.Errorf("%q is read as %+v and %v", text, again, parseRevocations(text))
		}
	})
}
