package config

import (
	"strings"
	"testing"
)

const nodeFile = `
cluster: {node: n1, listen: "gw1:7444", peers: ["gw1:7444", "gw2:7444", "gw3:7444"]}
data: ./data
agents: {coder: {token: {sha256: 9f2c6f1d0b7a4e35c8d2916e5a40b7f3d1c8e62a95b04f7c3e1d8a6b2f5c9e07}}}
targets: {docs: {url: "https://docs.example", credential: {bearer: {env: A}}, quorum: 1}}
actions: {write: {target: docs, match: POST /write, lane: one, timeout: 5s, description: Writes}}
`

func TestNodesAgreeOnRoutingAlone(t *testing.T) {
	routing := func(text string) string {
		t.Helper()
		c, err := Parse("inturn.yaml", []byte(text))
		if err != nil {
			t.Fatal(err)
		}
		return c.Cluster.Routing
	}
	for change, same := range map[[2]string]bool{
		{"n1", "n2"}: true, {"./data", "/srv/data"}: true, {"env: A", "env: B"}: true, {"Writes", "Edits"}: true, {"\n", " # why\r\n"}: true,
		{"lane: one", "lane: two"}: false, {"/write", "/put"}: false, {"docs.example", "wiki.example"}: false,
		{"5s", "6s"}: false, {"9f2c", "0000"}: false, {", quorum: 1", ", attempts: 1"}: false,
	} {
		if got := routing(strings.ReplaceAll(nodeFile, change[0], change[1])) == routing(nodeFile); got != same {
			t.Errorf("with %q for %q, the routing is the same: %t", change[1], change[0], got)
		}
	}
}

func TestABadClusterIsRefused(t *testing.T) {
	for change, want := range map[[2]string]string{
		{`, "gw3:7444"`, ""}:                   "a cluster has 3 nodes",
		{"gw3", "gw2"}:                         "a different address for each",
		{"gw3:7444", "gw3"}:                    "write HOST:PORT",
		{"n1", "N 1"}:                          "cannot be a name",
		{`: "gw1:7444"`, `: "127.0.0.1:7442"`}: "its own port",
	} {
		if _, err := Parse("inturn.yaml", []byte(strings.Replace(nodeFile, change[0], change[1], 1))); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("with %q for %q: got %v, want %q", change[1], change[0], err, want)
		}
	}
}
