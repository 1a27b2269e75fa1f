package config

import (
	"strings"
	"testing"
	"time"
)

func TestAnAgeOfRetention(t *testing.T) {
	for text, want := range map[string]time.Duration{"90d": 90 * 24 * time.Hour, "1h30m": 90 * time.Minute, "0d": 0, "90": 0, "-1h": 0, "3mo": 0, "1.5d": 0} {
		cfg, err := Parse("inturn.yaml", []byte("retention: {bodies: "+text+"}"))
		if want == 0 && (err == nil || !strings.Contains(err.Error(), "is not an age")) || want != 0 && (err != nil || cfg.Retention.Bodies != want) {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
}
