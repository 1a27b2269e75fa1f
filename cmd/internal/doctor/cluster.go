package doctor

import (
	"context"
	"os"
	"slices"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/events/cluster"
	"github.com/inturn-gateway/inturn/lanes/config"
)

// checkCluster asks every node how it is. It fails only if some run and none of them is active.
func (r *Report) checkCluster(ctx context.Context, cfg *config.Config) {
	if cfg.Cluster == nil {
		return
	}
	nodes, err := survey(ctx, cfg)
	if err != nil {
		r.add(Warn, "cluster", "the nodes cannot be asked: %v; all of them need a copy of one key file", err)
		return
	}
	for _, node := range nodes {
		switch {
		case node.Node == "":
			r.add(Warn, "cluster", "%s does not answer: %s", node.Address, node.Problem)
		case node.Active:
			r.add(OK, "cluster", "%s (%s, %s) is active, at commit %d", node.Node, node.Address, node.Version, node.Applied)
		case node.Problem != "":
			r.add(Warn, "cluster", "%s (%s, %s) cannot take over: %s", node.Node, node.Address, node.Version, node.Problem)
		default:
			r.add(OK, "cluster", "%s (%s, %s) stands by, at commit %d", node.Node, node.Address, node.Version, node.Applied)
		}
	}
	switch active := slices.IndexFunc(nodes, func(node cluster.Status) bool { return node.Active }); {
	case active < 0 && slices.ContainsFunc(nodes, func(node cluster.Status) bool { return node.Node != "" }):
		r.add(Fail, "cluster", "no node is active, so calls get 503; two nodes must run and reach each other")
	case active >= 0 && len(cfg.Unmet) == 0 && nodes[active].Routing != cfg.Cluster.Routing:
		r.add(Warn, "cluster", "this file's agents, reviewers, targets or actions differ from those in force on %s", nodes[active].Node)
	}
}

func survey(ctx context.Context, cfg *config.Config) ([]cluster.Status, error) {
	text, err := os.ReadFile(cfg.KeyFile)
	if err != nil {
		return nil, err
	}
	keys, err := events.ParseKeys(text)
	if err != nil {
		return nil, err
	}
	return cluster.Survey(ctx, keys, cfg.Cluster.Peers)
}
