package interop

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
)

// nodeWrite makes a write with the service's SDK for Node. A wait becomes the header Inturn-Wait.
func (s *service) nodeWrite(name string, wait ...string) clientWrite {
	return func(value string) (string, error) {
		env := []string{"INTURN_URL=" + s.URL, "INTURN_TOKEN=" + s.agent}
		output, err := node(s.t, env, append([]string{"testdata/sdk-write.js", name, value}, wait...)...).Output()
		var printed struct {
			Result string `json:"result"`
			Error  string `json:"error"`
		}
		if err = errors.Join(err, json.Unmarshal(output, &printed)); err == nil && printed.Error != "" {
			err = errors.New(printed.Error)
		}
		return printed.Result, err
	}
}

func TestNodeSDKsRaiseAnErrorForEveryTicketThatDidNotSucceed(t *testing.T) {
	for name, c := range map[string]struct {
		api          http.Handler
		lane, result string
	}{
		"stripe": {stripeAPI(), "stripe-cus_7", "Acme Ltd"},
		"github": {gitHub(), "github-acme-site", "3 open"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newService(t, name, plain, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if r.Header.Get("Inturn-Ticket") == "3" {
					http.Redirect(w, r, "/login", http.StatusSeeOther) // which does not say what became of the write
					return
				}
				c.api.ServeHTTP(w, r)
			}))
			raises := func(result func() (string, error), want string) {
				t.Helper()
				if got, err := result(); !strings.Contains(fmt.Sprint(err), c.lane+want) {
					t.Errorf("got %q with the error %v, want an error with %q", got, err, c.lane+want)
				}
			}
			equal(t, "the result", s.rejectThenApprove(c.lane, s.nodeWrite(name), "rejected", "approved"), c.result)

			unknown := s.ask(c.lane+":3", s.nodeWrite(name), "unknown")
			s.approve(c.lane + ":3")
			raises(unknown, ":3 was sent, but its outcome is unknown")
			raises(s.ask(c.lane+":4", s.nodeWrite(name, "0s"), "pending"), ":4 is still pending")
			equal(t, "the tickets that arrived", slices.Compact(s.writtenTickets()), []string{"2", "3"})
		})
	}
}
