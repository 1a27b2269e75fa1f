package redact_test

import (
	"net/url"
	"strings"
	"testing"

	"github.com/inturn-gateway/inturn/events/redact"
)

// No text around a secret keeps it from being found, wherever a stream divides it.
func FuzzRedact(f *testing.F) {
	f.Add("%", "&amp;", uint8(3))
	f.Add("\\u00", streamedSecret[:20], uint8(20))
	r := redact.New(streamedSecret)
	f.Fuzz(func(t *testing.T, before, after string, cut uint8) {
		for _, form := range []string{streamedSecret, url.QueryEscape(streamedSecret)} {
			text := before + form + after
			at := min(int(cut), len(text))
			var streamed strings.Builder
			w := r.Writer(&streamed)
			_, _ = w.Write([]byte(text[:at])) // a Builder does not fail
			_, _ = w.Write([]byte(text[at:]))
			_ = w.End(false)
			if whole := r.String(text); strings.Contains(whole, form) || strings.Contains(streamed.String(), form) {
				t.Errorf("the secret is still in %q or %q", whole, &streamed)
			}
		}
	})
}
