package notices

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"sync"

	"github.com/inturn-gateway/inturn/lanes/config"
)

// queueLength is how many notices may wait for one receiver. Further ones are dropped.
const queueLength = 256

// settings is the part of the gateway that says where notices go.
type settings interface {
	Config() *config.Config
	Vault(name string) ([]byte, error)
}

// post keeps a queue for each receiver, so that a dead one holds up no other.
type post struct {
	settings settings
	baseURL  string
	logger   *slog.Logger

	mu      sync.Mutex
	routes  map[string]*route // by receiver
	running sync.WaitGroup
}

type route struct {
	queue    chan notice
	stop     context.CancelFunc
	dropping bool
}

func newPost(settings settings, baseURL string, logger *slog.Logger) *post {
	return &post{settings: settings, baseURL: baseURL, logger: logger}
}

// send queues notices for the receivers that want them. It never waits.
func (p *post) send(notices []notice) {
	if len(notices) == 0 {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	current := p.settings.Config()
	p.reroute(current.Notices)
	for _, n := range notices {
		n.URL = cmp.Or(current.PublicURL, p.baseURL) + "/#/tickets/" + n.Ref
		for i, receiver := range current.Notices {
			if receiver.Wants(n.kind) && p.routes[identity(receiver)].overflows(n) {
				p.logger.Warn("a receiver of notices is far behind; new notices for it are dropped", "receiver", i+1)
			}
		}
	}
}

// overflows queues a notice or drops it, and reports the first drop of a series.
func (r *route) overflows(n notice) bool {
	was := r.dropping
	select {
	case r.queue <- n:
		r.dropping = false
	default:
		r.dropping = true
	}
	return r.dropping && !was
}

// reroute opens the routes of new receivers and closes those of removed ones.
func (p *post) reroute(receivers []config.Notice) {
	routes := make(map[string]*route, len(receivers))
	for i, receiver := range receivers {
		key := identity(receiver)
		if routes[key] = cmp.Or(routes[key], p.routes[key]); routes[key] == nil {
			routes[key] = p.open(courier{receiver, p.settings.Vault, p.logger.With("receiver", i+1)})
		}
	}
	for key, old := range p.routes {
		if routes[key] == nil {
			old.stop()
		}
	}
	p.routes = routes
}

func identity(receiver config.Notice) string {
	return fmt.Sprint(receiver.Webhook, receiver.Secret, receiver.Slack)
}

func (p *post) open(c courier) *route {
	ctx, stop := context.WithCancel(context.Background())
	r := &route{queue: make(chan notice, queueLength), stop: stop}
	p.running.Go(func() {
		for {
			select {
			case <-ctx.Done():
				return
			case n := <-r.queue:
				c.deliver(ctx, &n)
			}
		}
	})
	return r
}

// close drops what has not been delivered.
func (p *post) close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.reroute(nil)
	p.running.Wait()
	client.CloseIdleConnections()
}
