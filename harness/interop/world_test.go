package interop

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// credential is what every target expects. Only the gateway has it.
const credential = "the-targets-own-credential"

// An arrival is a call as a target saw it.
type arrival struct {
	Call          string `json:"call"`
	Ticket        string `json:"ticket"`
	Authorization string `json:"authorization"`
	Body          string `json:"body"`
}

// A world is the gateway of testdata/inturn.yaml in front of the Node server.
type world struct {
	*gateway
	target string
}

func newWorld(t *testing.T) *world {
	t.Helper()
	target := next[string](start(t, node(t, nil, "testdata/target.js")))
	text, err := os.ReadFile("testdata/inturn.yaml")
	check(t, err)
	config := filepath.Join(t.TempDir(), "inturn.yaml")
	check(t, os.WriteFile(config, []byte(strings.Replace(string(text), "TARGET_URL", target, 1)), 0o600))

	g := serve(t, config, "AGENT_A_TOKEN="+token("agent-a"), "AGENT_B_TOKEN="+token("agent-b"),
		"REVIEWER_TOKEN="+token("release-lead"), "DOCS_TOKEN="+credential)
	g.reviewer = token("release-lead")
	return &world{g, target}
}

func token(name string) string { return "a-token-only-for-tests-of-" + name }

// env is the environment of an agent's program.
func (w *world) env(agent string, more ...string) []string {
	return append(more, "INTURN_BIN="+binary(w.t), "INTURN_URL="+w.URL, "NATS_URL="+w.NATS,
		"AGENT="+agent, "INTURN_TOKEN="+token(agent))
}

func (w *world) arrivals() []arrival {
	w.t.Helper()
	return call[[]arrival](w.gateway, "", http.MethodGet, w.target, "")
}

func write(ticket, body string) arrival {
	return arrival{"POST /write", ticket, "Bearer " + credential, body}
}
