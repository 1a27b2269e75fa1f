package cluster

import (
	"net/http"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
)

// browser holds a sign-in to the review page. It reaches any node under one name, as through a load balancer.
type browser struct{ cookie, key string }

func (b *browser) call(t *testing.T, n *node, method, path, body string) (status int) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, "http://"+n.http+path, strings.NewReader(body))
	check(t, err)
	request.Host = "localhost"
	request.Header.Set("Cookie", b.cookie)
	request.Header.Set("Inturn-Page-Key", b.key)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0
	}
	defer response.Body.Close()
	if method == http.MethodPost && response.StatusCode == http.StatusOK {
		var answer struct {
			Key string `json:"key"`
		}
		check(t, json.UnmarshalRead(response.Body, &answer))
		b.cookie, _, _ = strings.Cut(response.Header.Get("Set-Cookie"), ";")
		b.key = answer.Key
	}
	return response.StatusCode
}

func TestASignInAndASignOutOutlastATakeover(t *testing.T) {
	t.Parallel()
	c := startTrio(t)
	// A busy machine can cause a takeover of its own, so each call is repeated until a gateway answers.
	want := func(status int, b *browser, n *node, method, path, body string) {
		t.Helper()
		c.await(method+" "+path, func() bool {
			got := b.call(t, n, method, path, body)
			if got != status && got != 0 && got < http.StatusInternalServerError {
				t.Fatalf("%s %s: got %d, want %d", method, path, got, status)
			}
			return got == status
		})
	}
	old, stays, leaves := c.whole(), new(browser), new(browser)
	for _, b := range []*browser{stays, leaves} {
		want(http.StatusOK, b, old, http.MethodPost, "/ui/session", `{"token":"`+reviewerToken+`"}`)
	}
	want(http.StatusNoContent, leaves, old, http.MethodDelete, "/ui/session", "")
	old.kill()

	next := c.settled(old.others()...)
	want(http.StatusOK, stays, next, http.MethodGet, "/ui/v1/lanes", "")
	want(http.StatusUnauthorized, leaves, next, http.MethodGet, "/ui/v1/lanes", "")
}
