package bench

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/inturn-gateway/inturn/channels"
	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/events/store"
	"github.com/inturn-gateway/inturn/harness/rig"
	"github.com/inturn-gateway/inturn/harness/rig/rigtest"
	"github.com/inturn-gateway/inturn/lanes/config"
	"github.com/inturn-gateway/inturn/lanes/gateway"
)

// A history is spread evenly over this many lanes, with this many tickets in a session.
const historyLanes, sessionTickets = 1000, 100

func historyLane(n int) string { return fmt.Sprint("document-", n%historyLanes) }

// worldWithHistory returns a stopped gateway that has closed at least so many tickets.
func worldWithHistory(b *testing.B, tickets int) world {
	kept := os.Getenv("INTURN_BENCH_DIR")
	if kept == "" || tickets == 0 {
		kept = rigtest.ShortTempDir(b)
	}
	dir, err := filepath.Abs(filepath.Join(kept, fmt.Sprint("history-", tickets)))
	check(b, errors.Join(err, os.MkdirAll(dir, 0o700)))
	w := newWorld(b, dir)
	if _, err := os.Stat(w.Path("filled")); err != nil {
		check(b, errors.Join(w.Start(w.ctx), w.Stop())) // This makes the key.
		w.fill(b, tickets)
		check(b, os.WriteFile(w.Path("filled"), nil, 0o600))
	}
	return w
}

// fill runs the real gateway and store in this process, which spares the front ends and the channel.
func (w world) fill(b *testing.B, tickets int) {
	settings, err := config.Load(w.ConfigPath())
	check(b, err)
	keyText, err := os.ReadFile(settings.KeyFile)
	check(b, err)
	keys, err := events.ParseKeys(keyText)
	check(b, err)
	log, err := store.Open(w.ctx, store.Options{Dir: w.DataDir()})
	check(b, err)
	defer func() { check(b, log.Close()) }()
	gw, err := gateway.Start(w.ctx, gateway.Options{
		Store: log, Keys: keys, Config: settings, IndexPath: w.indexPath(), MarkPath: settings.MarkFile,
		Connect: func(*config.Config, config.Vault) (gateway.Channels, error) { return obliging{}, nil },
	})
	check(b, err)
	defer func() { check(b, gw.Close()) }()
	agent, err := gw.Authenticate(w.Token(rig.AgentA))
	check(b, err)
	check(b, spread(500, tickets, func(n int) error {
		who := agent
		who.Via, who.Session = "http", fmt.Sprint("session-", n/sessionTickets)
		return succeeded(gw.Submit(w.ctx, who, usual.request(allow, historyLane(n)), gateway.SubmitOptions{Wait: time.Minute}))
	}))
}

func (w world) indexPath() string { return filepath.Join(w.DataDir(), "index") }

// obliging is a channel on which every call succeeds at once.
type obliging struct{}

func (obliging) Send(context.Context, channels.Dispatch) events.Evidence {
	return events.Evidence{Outcome: events.Succeeded, Result: &events.Result{
		Status: http.StatusOK, Headers: map[string]string{"Content-Type": "application/json"}, Body: []byte(`{"ok":true}`),
	}}
}

func (o obliging) Poll(ctx context.Context, d channels.Dispatch, _ string) events.Evidence {
	return o.Send(ctx, d)
}

func (obliging) ToolLister(string) channels.ToolLister { return nil }

func (obliging) Close() {}
