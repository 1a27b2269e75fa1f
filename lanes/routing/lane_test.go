package routing

import (
	"strings"
	"testing"

	"github.com/inturn-gateway/inturn/channels/pattern"
)

// A change to these vectors moves open tickets' resources to other lanes.
func TestLaneNamesAreFrozen(t *testing.T) {
	lane := pattern.Template{{Text: "doc-"}, {Field: "id"}}
	for want, values := range map[string][]string{
		"doc-7":            {"7", "%37", "/7/", " 7 ", "７", "7.", "x/../7"},
		"doc-007":          {"007"},
		"doc-a-b":          {"a-b", "A/B", "a//b", "a%2Fb", "a%252fb", "a b", "a+b", "a.b", `a\b`, "./a/./b/"},
		"doc-cus_a1":       {"cus_A1"},
		"doc-cafe":         {"café", "cafe\u0301", "CÁFE", "ca\u200bfe"},
		"doc-strasse":      {"Straße", "STRASSE", "STRAẞE"},
		"doc-u3bfu3c3":     {"ΟΣ", "ος", "οσ"},
		"doc-u65e5u672c":   {"日本"},
		"doc-":             {"", "/", "*", "\xff"},
		"doc-" + long(124): {long(124)},

		"doc-" + long(107) + "-bdcc00150c78bfd1": {long(125), strings.ToUpper(long(125))},
		"doc-" + long(107) + "-34a7b98e6ee37cfb": {long(126)},
	} {
		for _, value := range values {
			if got := laneName(lane, []string{value}); got != want {
				t.Errorf("%q folds to %s, want %s", value, got, want)
			}
		}
	}
}

func long(n int) string { return strings.Repeat("a", n) }
