// Package demo shows the race that inturn exists for: two agent processes write to one resource,
// the second is approved first, and a recording target gets them in ticket order.
package demo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/inturn-gateway/inturn/harness/rig"
	"github.com/inturn-gateway/inturn/harness/target"
	"github.com/inturn-gateway/inturn/lanes/api"
)

const lane = "release-prod"

const configuration = `
targets:
  docs: {url: %q}
actions:
  write-release: {target: docs, match: POST /write, lane: ` + lane + `, ticket_field: ticket}
`

// Options says how the demo talks.
type Options struct {
	Binary string // the path of inturn
	Out    io.Writer
	// In gives the reviewer's commands. Without it, or once it ends, the demo decides by itself.
	In io.Reader
}

// Result is what the gateway recorded and what the target saw.
type Result struct {
	Journal  []api.Event `json:"journal"`
	Arrivals []uint64    `json:"arrivals"` // ticket numbers
}

type demo struct {
	out     io.Writer
	gateway *rig.Gateway
	docs    *target.HTTP
	agents  []*rig.Process
}

// Run plays the demo. It leaves no process and no file behind.
func Run(ctx context.Context, options Options) (result Result, err error) {
	dir, err := os.MkdirTemp("", "inturn-demo")
	if err != nil {
		return result, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()

	d := &demo{out: options.Out}
	if d.docs, err = target.StartHTTP(); err != nil {
		return result, err
	}
	defer d.docs.Close()
	d.gateway, err = rig.New(rig.Options{Binary: options.Binary, Dir: dir, Config: fmt.Sprintf(configuration, d.docs.URL)})
	if err != nil {
		return result, err
	}
	if err := d.gateway.Start(ctx); err != nil {
		return result, err
	}
	defer d.gateway.Kill()
	defer func() {
		for _, agent := range d.agents {
			agent.Kill()
		}
	}()

	d.say("A gateway runs at %s, in front of a target that records what reaches it.", d.gateway.URL)
	if err := d.startAgents(ctx); err != nil {
		return result, err
	}
	if err := d.review(ctx, options.In); err != nil {
		return result, err
	}
	return d.conclude(ctx)
}

func (d *demo) startAgents(ctx context.Context) error {
	d.say("\nTwo agent processes write to the same thing. Each call gets its ticket before any card exists.\n")
	for i, name := range []string{rig.AgentA, rig.AgentB} {
		body := fmt.Sprintf(`{"value":"%c"}`, 'A'+i)
		agent, err := d.gateway.Spawn(ctx, name, "http", "docs", "POST", "/write", "--json-body", body)
		if err != nil {
			return err
		}
		d.agents = append(d.agents, agent)
		card, err := d.gateway.AwaitCard(ctx, lane, name, agent)
		if err != nil {
			return err
		}
		d.say("  %s  %s (pid %d)  POST /write %s", card.Ref, name, agent.PID(), body)
	}
	return nil
}

func (d *demo) conclude(ctx context.Context) (Result, error) {
	journal, err := d.gateway.Journal(ctx, lane)
	if err != nil {
		return Result{}, err
	}
	d.say("\nThe gateway's journal:\n")
	for _, e := range journal {
		d.say("  #%-3d %s", e.Position, rig.Tell(e))
	}
	d.say("\nThe target's own arrival log:\n")
	arrivals := d.docs.Arrivals()
	for _, a := range arrivals {
		d.say("  ticket=%d %s %s %s", a.Ticket, a.Method, a.Path, a.Body)
	}
	if len(arrivals) == 0 {
		d.say("  (empty)")
	}
	result := Result{Journal: journal, Arrivals: d.docs.Tickets(lane)}
	if !slices.IsSorted(result.Arrivals) {
		return result, fmt.Errorf("the target received the tickets out of order: %v", result.Arrivals)
	}
	d.say("\nOnly approved calls arrive, and in ticket order, whatever the order of the decisions.")
	d.say("To put a gateway in front of a system of your own: inturn init")
	return result, nil
}

func (d *demo) say(format string, args ...any) { fmt.Fprintf(d.out, format+"\n", args...) }
