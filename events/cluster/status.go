package cluster

import (
	"cmp"
	"context"
	"iter"
	"net"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/inturn-gateway/inturn/events"
)

const surveyTimeout = 3 * time.Second

// Status is what a node says of itself.
type Status struct {
	Address string `json:"-"`
	Node    string `json:"node"` // empty if it did not answer
	Version string `json:"version"`
	Active  bool   `json:"active"`
	// InTerm holds from its claim of the log until it has ended its last call.
	InTerm bool `json:"in_term"`
	// Problem says why it did not answer, or why it could not take over now.
	Problem string `json:"problem"`
	Routing string `json:"routing"`

	Log     events.ID `json:"log"`     // zero while it has none
	Cluster string    `json:"cluster"` // empty until it follows the stream
	Applied uint64    `json:"applied"` // the last commit that its log holds
	Synced  uint64    `json:"synced"`  // the last commit that its archive has synced
	Behind  bool      `json:"behind"`  // it has to copy the log from another node
	Newest  events.ID `json:"newest"`  // of its log's records; only until the stream has a commit
	Format  int       `json:"format"`  // of its data folder; 0 in the first release
}

// Survey asks each peer how it is, and returns the answers by address.
func Survey(ctx context.Context, keys *events.Keys, peers []string) ([]Status, error) {
	m, err := newMesh(keys, peers)
	if err != nil {
		return nil, err
	}
	return slices.SortedFunc(m.survey(ctx), func(a, b Status) int { return cmp.Compare(a.Address, b.Address) }), nil
}

// survey yields a status for each peer, as they come.
func (m *mesh) survey(ctx context.Context) iter.Seq[Status] {
	return func(yield func(Status) bool) {
		ctx, cancel := context.WithTimeout(ctx, surveyTimeout)
		defer cancel()
		answers := make(chan Status, len(m.peers))
		for _, address := range m.peers {
			go func() {
				status, err := m.ask(ctx, address)
				if err != nil {
					status = Status{Problem: err.Error()}
				} else {
					m.addresses.Store(status.Node, address)
				}
				status.Address = address
				answers <- status
			}()
		}
		for range m.peers {
			if !yield(<-answers) {
				return
			}
		}
	}
}

func (m *mesh) ask(ctx context.Context, address string) (status Status, _ error) {
	conn, err := m.dial(ctx, address, statusService)
	if err != nil {
		return status, err
	}
	defer conn.Close()
	defer closeWith(ctx, conn)()
	err = json.UnmarshalRead(conn, &status)
	return status, err
}

func (n *Node) status() Status {
	at := n.replica.progress()
	s := Status{Node: n.options.Name, Version: n.options.Version, InTerm: n.inTerm.Load(), Cluster: at.Cluster, Applied: at.Applied, Behind: n.behind.Load(), Format: 2}
	if log := n.replica.log.Load(); log != nil {
		s.Log, s.Synced = log.LogID(), log.Archive().Synced()
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	s.Active, s.Problem, s.Routing = n.active, n.problem, n.routing
	return s
}

func (n *Node) setRole(active bool, problem string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.active, n.problem = active, problem
}

func (n *Node) tellStatus(conn net.Conn) {
	defer conn.Close()
	status := n.status()
	if log := n.replica.log.Load(); log != nil && !n.replica.progress().hasFollowed() {
		heads, err := lastHeads(n.life, log)
		if err != nil {
			return
		}
		status.Newest = slices.MaxFunc(heads, func(a, b events.Head) int { return a.ID.Compare(b.ID) }).ID
	}
	_ = json.MarshalWrite(conn, status) // the asker reports a failure
}
