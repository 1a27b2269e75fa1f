package events_test

import (
	"testing"

	"github.com/inturn-gateway/inturn/events"
)

func TestParseDuration(t *testing.T) {
	const refused = ""
	for text, want := range map[string]string{
		"90s": "1m30s", "0": "0s", "7d": "168h0m0s", "1d12h": "36h0m0s", "1.5d": "36h0m0s", "-1d1h": "-25h0m0s", "0d": "0s",
		"7": refused, "d": refused, "1d1d": refused, "1h1d": refused, "1d-1h": refused, "7days": refused, "3mo": refused, "106752d": refused,
	} {
		if got, err := events.ParseDuration(text); (err != nil) != (want == refused) || err == nil && got.String() != want {
			t.Errorf("%q gave %s, %v; want %q", text, got, err, want)
		}
	}
}
