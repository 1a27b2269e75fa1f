package text_test

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/inturn-gateway/inturn/projections/text"
)

// Escaped text cannot act on a terminal, and escaped JSON keeps its value.
func FuzzVisible(f *testing.F) {
	f.Add("a\x1b[2J\r\n\u202e\x9b")
	f.Add("[\"\u009b\U000e0041\", 1]")
	acts := func(r rune) bool { return unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp) }
	f.Fuzz(func(t *testing.T, s string) {
		if shown := text.Visible(s); !utf8.ValidString(shown) || strings.ContainsFunc(shown, acts) {
			t.Errorf("shown as %q", shown)
		}
		var want, got any
		if json.Unmarshal([]byte(s), &want) == nil && (json.Unmarshal(text.JSON([]byte(s)), &got) != nil || !reflect.DeepEqual(got, want)) {
			t.Errorf("the JSON becomes %q", text.JSON([]byte(s)))
		}
	})
}
