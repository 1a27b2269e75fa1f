package config

import (
	"crypto/sha256"
	"fmt"
	"net"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/config/yamlfile"
)

// clusterSize is how many nodes a cluster has.
const clusterSize = 3

// Cluster makes a gateway one of three nodes.
type Cluster struct {
	Node   string
	Listen string
	Peers  []string
	// Routing is a digest of who may call what, in which lane and under which approval. It leaves out
	// what may differ between nodes: addresses, paths, credentials, limits, notices and descriptions.
	Routing string
}

type clusterFile struct {
	Node   string        `json:"node" jsonschema:"This node's name, which no other has."`
	Listen string        `json:"listen" jsonschema:"Address on which this node hears the others."`
	Peers  yamlfile.List `json:"peers" jsonschema:"The addresses at which this node reaches all three nodes, itself too."`
}

func (at location) cluster(file *configFile) *Cluster {
	c := file.Cluster
	if c == nil {
		return nil
	}
	at.in("node").Name(c.Node)
	at.in("listen").nodeAddress(c.Listen)
	if c.Listen == at.config.Listen || c.Listen == at.config.NATSListen {
		at.in("listen").Errorf("clients use %s; give the cluster its own port", c.Listen)
	}
	for i, peer := range c.Peers {
		at.in("peers").in(strconv.Itoa(i)).nodeAddress(peer)
	}
	if len(c.Peers) != clusterSize || len(slices.Compact(slices.Sorted(slices.Values(c.Peers)))) != clusterSize {
		at.in("peers").Errorf("a cluster has %d nodes; list a different address for each, this node too", clusterSize)
	}
	routing, err := routingDigest(file, at.config.Tokens)
	if err != nil {
		at.Errorf("the routing cannot be compared between nodes: %v", err)
	}
	return &Cluster{Node: c.Node, Listen: c.Listen, Peers: c.Peers, Routing: routing}
}

func (at location) nodeAddress(address string) {
	if _, port, err := net.SplitHostPort(address); err != nil || !yamlfile.IsPort(port) || port == "0" {
		at.Errorf("%q is not an address that a node can be found at; write HOST:PORT, as in gw1.example:7444", address)
	}
}

func routingDigest(file *configFile, tokens []events.Token) (string, error) {
	shared := map[string]any{"tokens": tokens}
	for name, g := range file.Groups {
		shared["group "+name] = g
	}
	if o := file.OIDC; o != nil {
		shared["oidc"] = []string{o.Issuer, o.GroupsClaim}
	}
	for name, t := range file.Targets {
		shared["target "+name] = []any{t.Unmatched, t.rulesFile, t.channelKeys.Shared()}
	}
	for name, a := range file.Actions {
		common := *a
		common.Description = ""
		shared["action "+name] = []any{common, a.channelKeys.Shared()}
	}
	encoded, err := json.Marshal(shared, json.Deterministic(true))
	return fmt.Sprintf("%x", sha256.Sum256(encoded)), err
}
