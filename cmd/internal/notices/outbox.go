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

// outbox keeps a queue for each receiver, so that a dead one holds up no other.
type outbox struct {
	settings settings
	baseURL  string
	logger   *slog.Logger

	mu      sync.Mutex
	queues  map[string]*queue // by receiver
	running sync.WaitGroup
}

type queue struct {
	notices  chan notice
	stop     context.CancelFunc
	dropping bool
}

func newOutbox(settings settings, baseURL string, logger *slog.Logger) *outbox {
	return &outbox{settings: settings, baseURL: baseURL, logger: logger}
}

// send queues notices for the receivers that want them. It never waits.
func (o *outbox) send(notices []notice) {
	if len(notices) == 0 {
		return
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	current := o.settings.Config()
	o.syncQueues(current.Notices)
	for _, n := range notices {
		n.URL = cmp.Or(current.PublicURL, o.baseURL) + "/#/tickets/" + n.Ref
		for i, receiver := range current.Notices {
			if told, wanted := n.forReceiver(current, &receiver); wanted && o.queues[identity(receiver)].overflows(told) {
				o.logger.Warn("a receiver of notices is far behind; new notices for it are dropped", "receiver", i+1)
			}
		}
	}
}

// overflows queues a notice or drops it, and reports the first drop of a series.
func (q *queue) overflows(n notice) bool {
	was := q.dropping
	select {
	case q.notices <- n:
		q.dropping = false
	default:
		q.dropping = true
	}
	return q.dropping && !was
}

// syncQueues opens the queues of new receivers and closes those of removed ones.
func (o *outbox) syncQueues(receivers []config.Notice) {
	queues := make(map[string]*queue, len(receivers))
	for i, receiver := range receivers {
		key := identity(receiver)
		if queues[key] = cmp.Or(queues[key], o.queues[key]); queues[key] == nil {
			queues[key] = o.open(sender{receiver, o.settings.Vault, o.logger.With("receiver", i+1)})
		}
	}
	for key, old := range o.queues {
		if queues[key] == nil {
			old.stop()
		}
	}
	o.queues = queues
}

func identity(receiver config.Notice) string {
	return fmt.Sprint(receiver.Webhook, receiver.Secret, receiver.Slack)
}

func (o *outbox) open(s sender) *queue {
	ctx, stop := context.WithCancel(context.Background())
	q := &queue{notices: make(chan notice, queueLength), stop: stop}
	o.running.Go(func() {
		for {
			select {
			case <-ctx.Done():
				return
			case n := <-q.notices:
				s.deliver(ctx, &n)
			}
		}
	})
	return q
}

// close drops what has not been delivered.
func (o *outbox) close() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.syncQueues(nil)
	o.running.Wait()
	client.CloseIdleConnections()
}
