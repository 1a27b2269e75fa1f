package main

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"

	"github.com/inturn-gateway/inturn/harness/peerbench/internal/wire"
)

const inturnURL = "http://127.0.0.1:7442"

const inturnConfig = `listen: 127.0.0.1:7442
nats_listen: 127.0.0.1:7443
data: ./data

agents:
  bench-agent: {token: {env: BENCH_AGENT_TOKEN}}
reviewers:
  bench-reviewer: {token: {env: BENCH_REVIEWER_TOKEN}}

targets:
  bench:
    url: http://` + wire.TargetAddr + `

actions:
  ask:
    target: bench
    match: POST /ask/{lane}
    lane: bench-{lane}
    approval: ask
  allow:
    target: bench
    match: POST /allow/{lane}
    lane: bench-{lane}
    approval: allow
`

func inturnPeer(bin string) peer {
	return peer{files: []string{bin}, start: func(ctx context.Context, p *procs) (wire.Gateway, error) {
		config := filepath.Join(p.dir, "inturn.yaml")
		if err := os.WriteFile(config, []byte(inturnConfig), 0o600); err != nil {
			return nil, err
		}
		g := inturn{agent: rand.Text() + rand.Text(), reviewer: rand.Text() + rand.Text()}
		env := []string{"BENCH_AGENT_TOKEN=" + g.agent, "BENCH_REVIEWER_TOKEN=" + g.reviewer}
		if err := p.start(p.command(env, bin, "serve", "--config", config)); err != nil {
			return nil, err
		}
		return g, healthy(ctx, inturnURL+"/healthz")
	}}
}

// inturn speaks the HTTP API, with these tokens.
type inturn struct{ agent, reviewer string }

type inturnRequest struct {
	Target string    `json:"target"`
	Method string    `json:"method"`
	Path   string    `json:"path"`
	JSON   wire.Call `json:"json"`
}

type inturnTicket struct {
	Ref    string
	State  string
	Result struct{ Status int }
}

func (t inturnTicket) status(err error) (int, error) {
	if err == nil && t.State != "succeeded" {
		err = fmt.Errorf("%s is %s", t.Ref, t.State)
	}
	return t.Result.Status, err
}

func (g inturn) post(ctx context.Context, c wire.Call, query string) (t inturnTicket, err error) {
	path := "/allow/" + c.Lane
	if c.Ask {
		path = "/ask/" + c.Lane
	}
	req := inturnRequest{Target: "bench", Method: "POST", Path: path, JSON: c}
	err = wire.Do(ctx, "POST", inturnURL+"/v1/tickets"+query, g.agent, req, &t)
	return t, err
}

func (g inturn) Call(ctx context.Context, c wire.Call) (int, error) {
	t, err := g.post(ctx, c, "?wait=30s")
	return t.status(err)
}

func (g inturn) Submit(ctx context.Context, c wire.Call) (string, error) {
	t, err := g.post(ctx, c, "")
	return t.Ref, err
}

func (g inturn) Approve(ctx context.Context, _, ref string) error {
	return wire.Do(ctx, "POST", inturnURL+"/v1/tickets/"+ref+"/approve", g.reviewer, struct{}{}, nil)
}

func (g inturn) Wait(ctx context.Context, _, ref string) (int, error) {
	var t inturnTicket
	err := wire.Do(ctx, "GET", inturnURL+"/v1/tickets/"+ref+"?wait=30s", g.agent, nil, &t)
	return t.status(err)
}
