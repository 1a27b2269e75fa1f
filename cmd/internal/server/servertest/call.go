package servertest

import (
	"context"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/api"
)

// Write is a request that waits for approval in the lane "release".
const Write = `{"target": "docs", "method": "POST", "path": "/write", "json": {"value": "A"}}`

// Answer is a whole HTTP response.
type Answer struct {
	Status int
	Header http.Header
	Body   string
}

// Call sends one request with the token of name, if there is one. line is a method and a request
// target, which is sent exactly as written, and each of headers is "Name: value".
func (g *Gateway) Call(name, line, body string, headers ...string) Answer {
	g.t.Helper()
	method, uri, _ := strings.Cut(line, " ")
	ctx, cancel := context.WithTimeout(g.t.Context(), Patience)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, method, g.URL, strings.NewReader(body))
	if err != nil {
		g.t.Fatal(err)
	}
	request.URL.Opaque = uri
	if name != "" {
		request.Header.Set("Authorization", "Bearer "+Token(name))
	}
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		request.Header.Set(name, value)
	}
	transport := new(http.Transport)
	defer transport.CloseIdleConnections()
	response, err := transport.RoundTrip(request)
	if err != nil {
		g.t.Errorf("%s: %v", line, err)
		return Answer{}
	}
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	if err != nil {
		g.t.Errorf("%s: %v", line, err)
	}
	return Answer{response.StatusCode, response.Header, string(content)}
}

// OK is Call for a request that has to succeed, and decodes the answer.
func OK[T any](g *Gateway, name, line, body string, headers ...string) T {
	g.t.Helper()
	answer := g.Call(name, line, body, headers...)
	if answer.Status != http.StatusOK {
		g.t.Fatalf("%s: %d %s", line, answer.Status, answer.Body)
	}
	return Decode[T](g.t, []byte(answer.Body))
}

// Decode reads JSON that has to fit T.
func Decode[T any](t *testing.T, data []byte) (value T) {
	t.Helper()
	if err := json.Unmarshal(data, &value); err != nil {
		t.Fatalf("%v in %s", err, data)
	}
	return value
}

// AwaitEvent waits until Activity has an event of a ticket, and returns all the events of its lane.
func (g *Gateway) AwaitEvent(lane string, ticket uint64, kind events.Kind) (history []api.Event) {
	g.t.Helper()
	Await(g.t, "the event "+string(kind), func() bool {
		history = OK[api.Activity](g, Reviewer, "GET /v1/activity?lane="+lane, "").Events
		return slices.ContainsFunc(history, func(e api.Event) bool { return e.Ticket == ticket && e.Event == kind })
	})
	return history
}

// WantProblem requires a problem with a status and a phrase in its detail.
func WantProblem(t *testing.T, got Answer, status int, detail string) api.Problem {
	t.Helper()
	if got.Status != status || got.Header.Get("Content-Type") != "application/problem+json" {
		t.Fatalf("got %d %s %.300s, want a problem with status %d", got.Status, got.Header.Get("Content-Type"), got.Body, status)
	}
	problem := Decode[api.Problem](t, []byte(got.Body))
	if problem.Status != status || !strings.Contains(problem.Detail, detail) {
		t.Errorf("got %+v, want %d with %q", problem, status, detail)
	}
	return problem
}
