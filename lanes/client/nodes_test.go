package client_test

import (
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/client"
)

func TestAWriteGoesToTheNextNodeOnlyIfItHadNoEffect(t *testing.T) {
	unavailable := func(w http.ResponseWriter) {
		w.WriteHeader(http.StatusServiceUnavailable)
		w.Write([]byte(`{"status":503,"detail":"not now"}`)) //nolint:errcheck // The test sees a lost answer.
	}
	for name, first := range map[string]struct {
		answer func(http.ResponseWriter)
		passOn bool
	}{
		"unserved":    {func(w http.ResponseWriter) { w.Header().Set(api.UnservedHeader, "true"); unavailable(w) }, true},
		"in doubt":    {unavailable, false},
		"lost answer": {func(http.ResponseWriter) { panic(http.ErrAbortHandler) }, false},
	} {
		t.Run(name, func(t *testing.T) {
			failing := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { first.answer(w) }))
			defer failing.Close()
			var arrivals atomic.Int32
			working := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { arrivals.Add(1) }))
			defer working.Close()
			c, err := client.New(client.Options{URL: "unix://" + t.TempDir() + "/none," + failing.URL + ", " + working.URL})
			if err != nil {
				t.Fatal(err)
			}
			if err := c.EndSession(t.Context()); (err == nil) != first.passOn || (arrivals.Load() == 1) != first.passOn {
				t.Errorf("the call gave %v, and the working node got %d", err, arrivals.Load())
			}
			if err := c.EndSession(t.Context()); err != nil {
				t.Errorf("the next call did not begin at the working node: %v", err)
			}
		})
	}
}
