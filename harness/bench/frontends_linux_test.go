package bench

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/micro"

	"github.com/inturn-gateway/inturn/harness/rig"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/client"
)

// frontEnd is one of the gateway's interfaces, used through its usual client. What it does not offer is nil.
type frontEnd struct {
	name     string
	submit   func(*api.Request) error // and wait until it has succeeded
	approve  func(ref string) error
	cards    func(lane string) (count int, _ error)
	activity func(lane string) (count int, _ error)
	export   func() error
}

func (w world) frontEnds(b *testing.B, l load) []frontEnd {
	overHTTP := &mcp.StreamableClientTransport{Endpoint: w.URL + "/mcp", HTTPClient: w.plainClient(rig.AgentA)}
	overStdio := &mcp.CommandTransport{Command: w.Command(w.ctx, rig.AgentA, "mcp")}
	frontEnds := []frontEnd{w.httpFrontEnd(), w.natsFrontEnd(b), w.mcpFrontEnd(b, "mcp", overHTTP), w.mcpFrontEnd(b, "mcp-stdio", overStdio), w.cliFrontEnd()}
	if l.channel == "http" {
		frontEnds = append(frontEnds, w.proxyFrontEnd())
	}
	return frontEnds
}

// countCards follows a list of cards to its end.
func countCards(list func(api.Page) (api.Cards, error)) (count int, _ error) {
	for page := (api.Page{}); ; {
		cards, err := list(page)
		if count, page.Cursor = count+len(cards.Cards), cards.Next; page.Cursor == "" {
			return count, err
		}
	}
}

func (w world) httpFrontEnd() frontEnd {
	return frontEnd{
		name: "http",
		submit: func(r *api.Request) error {
			return succeeded(w.agent().Submit(w.ctx, r, client.SubmitOptions{Wait: time.Minute}))
		},
		approve: func(ref string) error {
			_, err := w.reviewer().Approve(w.ctx, ref, api.Decision{})
			return err
		},
		cards: func(lane string) (int, error) {
			return countCards(func(page api.Page) (api.Cards, error) { return w.reviewer().Cards(w.ctx, lane, page) })
		},
		activity: func(lane string) (int, error) {
			page, err := w.reviewer().Activity(w.ctx, api.ActivityQuery{Lane: lane})
			return len(page.Events), err
		},
		export: func() error { return w.reviewer().Export(w.ctx, io.Discard, nil) },
	}
}

type bearer string

func (token bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+string(token))
	return http.DefaultTransport.RoundTrip(r)
}

func (w world) plainClient(name string) *http.Client {
	return &http.Client{Transport: bearer(w.Token(name))}
}

func bodyOf(response *http.Response, err error) ([]byte, error) {
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s: %s", response.Status, body)
	}
	return body, err
}

func (w world) proxyFrontEnd() frontEnd {
	agent := w.plainClient(rig.AgentA)
	return frontEnd{name: "t", submit: func(r *api.Request) error {
		_, err := bodyOf(agent.Post(w.URL+"/t/"+r.Target+r.Path, "text/plain", strings.NewReader(r.Body)))
		return err
	}}
}

// natsPayload has the fields that the measured subjects take.
type natsPayload struct {
	*api.Request
	api.Page
	Ref  string `json:"ref,omitzero"`
	Lane string `json:"lane,omitzero"`
	Wait string `json:"wait,omitzero"`
}

func askNATS[Answer any](conn *nats.Conn, verb string, payload natsPayload) (answer Answer, _ error) {
	data, err := json.Marshal(payload)
	if err != nil {
		return answer, err
	}
	reply, err := conn.Request("inturn."+verb, data, time.Minute)
	if err != nil {
		return answer, err
	}
	if reply.Header.Get(micro.ErrorCodeHeader) != "" {
		return answer, errors.New(string(reply.Data))
	}
	err = json.Unmarshal(reply.Data, &answer)
	return answer, err
}

func (w world) natsFrontEnd(b *testing.B) frontEnd {
	connect := func(name string) *nats.Conn {
		conn, err := nats.Connect(w.NATS, nats.UserInfo(name, w.Token(name)))
		check(b, err)
		b.Cleanup(conn.Close)
		return conn
	}
	agent, reviewer := connect(rig.AgentA), connect(rig.Reviewer)
	return frontEnd{
		name: "nats",
		submit: func(r *api.Request) error {
			return succeeded(askNATS[api.Ticket](agent, "submit", natsPayload{Request: r, Wait: "1m"}))
		},
		approve: func(ref string) error {
			_, err := askNATS[api.Ticket](reviewer, "approve", natsPayload{Ref: ref})
			return err
		},
		cards: func(lane string) (int, error) {
			return countCards(func(page api.Page) (api.Cards, error) {
				return askNATS[api.Cards](reviewer, "cards", natsPayload{Lane: lane, Page: page})
			})
		},
		activity: func(lane string) (int, error) {
			page, err := askNATS[api.Activity](reviewer, "activity", natsPayload{Lane: lane})
			return len(page.Events), err
		},
	}
}

func (w world) mcpFrontEnd(b *testing.B, name string, transport mcp.Transport) frontEnd {
	session, err := mcp.NewClient(&mcp.Implementation{Name: "bench"}, nil).Connect(w.ctx, transport, nil)
	check(b, err)
	b.Cleanup(func() { session.Close() })
	tools := map[string]string{"http": "http_request", "ssh": "ssh_exec"}
	return frontEnd{name: name, submit: func(r *api.Request) error {
		result, err := session.CallTool(w.ctx, &mcp.CallToolParams{Name: tools[r.Target], Arguments: r})
		if err != nil {
			return err
		}
		if ticket, _ := result.StructuredContent.(map[string]any); ticket["state"] != "succeeded" || ticket["joined"] != nil {
			return fmt.Errorf("not a new ticket that has succeeded: %v", result.Content[0])
		}
		return nil
	}}
}

// run runs a command to its end, and fails unless it exits 0.
func (w world) run(name, stdin string, stdout io.Writer, args ...string) error {
	var stderr strings.Builder
	cmd := w.Command(w.ctx, name, args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), stdout, &stderr
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("inturn %s: %w: %s", args[0], err, &stderr)
	}
	return nil
}

func (w world) cliFrontEnd() frontEnd {
	count := func(word string, args ...string) (int, error) {
		var out bytes.Buffer
		err := w.run(rig.Reviewer, "", &out, args...)
		return bytes.Count(out.Bytes(), []byte(word)), err
	}
	return frontEnd{
		name: "cli",
		submit: func(r *api.Request) error {
			if r.Command != "" {
				return w.run(rig.AgentA, r.Stdin, io.Discard, "ssh", r.Target, "-i", "--", r.Command)
			}
			return w.run(rig.AgentA, r.Body, io.Discard, "http", r.Target, r.Method, r.Path, "--body-file", "-")
		},
		approve:  func(ref string) error { return w.run(rig.Reviewer, "", io.Discard, "approve", ref, "--yes") },
		cards:    func(lane string) (int, error) { return count("digest", "cards", "--lane", lane) },
		activity: func(lane string) (int, error) { return count(" event=", "activity", "--lane", lane) },
		export:   func() error { return w.run(rig.Reviewer, "", io.Discard, "audit", "export") },
	}
}
