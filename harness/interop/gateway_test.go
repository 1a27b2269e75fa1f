package interop

import (
	"io"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"
)

// A gateway is a running `inturn serve`, known only by what it prints and serves.
type gateway struct {
	URL  string `json:"url"`
	NATS string `json:"nats"`

	t               *testing.T
	client          *http.Client
	agent, reviewer string // tokens
}

type ticket struct {
	Ref        string `json:"ref"`
	State      string `json:"state"`
	WaitingFor int    `json:"waiting_for"`
}

// A card is a ticket as a reviewer sees it.
type card struct {
	ticket
	Digest     string  `json:"digest"`
	Previewing bool    `json:"previewing"`
	Reopened   bool    `json:"reopened"`
	Preview    preview `json:"preview"`
}

type preview struct {
	Before string `json:"before"`
	After  string `json:"after"`
	Diff   string `json:"diff"`
	Drift  string `json:"drift"`
	Error  string `json:"error"`
}

func binary(t *testing.T) string {
	t.Helper()
	path := os.Getenv("INTURN_BIN")
	if path == "" {
		t.Fatal("INTURN_BIN must hold the absolute path of an inturn binary; `make interop` sets it")
	}
	return path
}

func serve(t *testing.T, config string, env ...string) *gateway {
	t.Helper()
	g := next[gateway](start(t, command(t, env, binary(t), "serve", "--json", "--config", config)))
	g.t, g.client = t, http.DefaultClient
	return &g
}

// call makes a request that must be answered with 200.
func call[T any](g *gateway, token, method, url, body string) T {
	g.t.Helper()
	request, err := http.NewRequestWithContext(bounded(g.t), method, url, strings.NewReader(body))
	check(g.t, err)
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := g.client.Do(request)
	check(g.t, err)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	check(g.t, err)
	if response.StatusCode != http.StatusOK {
		g.t.Fatalf("%s %s: %s: %s", method, url, response.Status, answer)
	}
	return decode[T](g.t, answer)
}

// card returns a ticket as a reviewer sees it, once any preview is there.
func (g *gateway) card(ref string) card {
	g.t.Helper()
	for ; ; time.Sleep(10 * time.Millisecond) { // the gateway bounds the time that a preview takes
		if shown := call[card](g, g.reviewer, http.MethodGet, g.URL+"/v1/tickets/"+ref, ""); !shown.Previewing {
			return shown
		}
	}
}

func (g *gateway) approve(ref string) ticket {
	g.t.Helper()
	return call[ticket](g, g.reviewer, http.MethodPost, g.URL+"/v1/tickets/"+ref+"/approve", `{"digest": "`+g.card(ref).Digest+`"}`)
}

func (g *gateway) reject(ref, reason string) {
	g.t.Helper()
	call[ticket](g, g.reviewer, http.MethodPost, g.URL+"/v1/tickets/"+ref+"/reject", `{"reason": "`+reason+`"}`)
}

// awaitCard waits until the card of ref is pending.
func (g *gateway) awaitCard(ref string) {
	g.t.Helper()
	type cards struct {
		Cards []ticket `json:"cards"`
	}
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		for _, card := range call[cards](g, g.reviewer, http.MethodGet, g.URL+"/v1/cards", "").Cards {
			if card.State == "pending" && card.Ref == ref {
				return
			}
		}
	}
	g.t.Fatalf("%s got no card", ref)
}
