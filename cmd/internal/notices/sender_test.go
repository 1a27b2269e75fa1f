package notices

import (
	"log/slog"
	"net/http"
	"testing"
	"testing/synctest"
	"time"
)

type roundTripper func() *http.Response

func (answer roundTripper) RoundTrip(*http.Request) (*http.Response, error) { return answer(), nil }

func TestRetryAfterIsHonoured(t *testing.T) {
	defer func() { client.Transport = nil }()
	for _, c := range []struct {
		retryAfter     string
		busyFor, tries time.Duration // how long the receiver refuses, and when it is last tried
	}{
		{"60", time.Minute, time.Minute},
		{"60", 10 * time.Minute, 10 * time.Minute},
		{"Sat, 01 Jan 2000 00:02:00 GMT", 2 * time.Minute, 2 * time.Minute}, // the test's clock starts at that midnight
		{"0", 9 * time.Second, 9 * time.Second},
		{"86400", 24 * time.Hour, maxRequestedWait},
		{"soon", time.Minute, 31 * time.Second},
	} {
		synctest.Test(t, func(t *testing.T) {
			began, lastTry := time.Now(), time.Duration(0)
			client.Transport = roundTripper(func() *http.Response {
				if lastTry = time.Since(began); lastTry >= c.busyFor {
					return &http.Response{StatusCode: http.StatusOK}
				}
				return &http.Response{StatusCode: http.StatusTooManyRequests, Header: http.Header{"Retry-After": {c.retryAfter}}}
			})
			vault := fixedSettings{secrets: map[string]string{"url": "https://slack.example/hook"}}.Vault
			sender{slackAt("url"), vault, slog.New(slog.DiscardHandler)}.deliver(t.Context(), &notice{})
			if lastTry != c.tries {
				t.Errorf("Retry-After %q for %s: the last try came after %s, want %s", c.retryAfter, c.busyFor, lastTry, c.tries)
			}
		})
	}
}
