package main

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/inturn-gateway/inturn/channels/all"
)

const module = "github.com/inturn-gateway/inturn/"

// layers is the table in docs/development.md. A package is in the layer of its longest prefix.
var layers = []string{
	"cmd/inturn", "cmd/internal", "harness",
	"lanes/gateway", "lanes/sso", "lanes/admission", "lanes/control", "lanes/engine", "lanes/waiters", "lanes/quota",
	"lanes/policydiff", "lanes/budget", "lanes/client", "projections",
	"lanes/config", "lanes/routing", "channels/describe", "channels/all", "channels/mcp", "channels/http", "channels/ssh", "channels/postgres", "channels",
	"lanes/expr", "lanes/config/yamlfile", "lanes/config/secret", "lanes/access", "lanes/internal", "lanes/api", "lanes/suggest", "lanes", "events/cluster", "events/store", "events",
}

// layerOf returns the index of a package's layer, or -1.
func layerOf(path string) int {
	for ; strings.HasPrefix(path, module); path = path[:strings.LastIndexByte(path, '/')] {
		if i := slices.Index(layers, strings.TrimPrefix(path, module)); i >= 0 {
			return i
		}
	}
	return -1
}

// importsByPackage leaves out the imports of tests.
func importsByPackage(t *testing.T) map[string][]string {
	listed, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, module+"...").Output()
	if err != nil {
		t.Fatal(err)
	}
	imports := map[string][]string{}
	for line := range strings.Lines(string(listed)) {
		paths := strings.Fields(line)
		imports[paths[0]] = paths[1:]
	}
	return imports
}

func TestImportsPointDown(t *testing.T) {
	for path, imports := range importsByPackage(t) {
		if layerOf(path) < 0 {
			t.Errorf("%s is in no layer", path)
		}
		for _, imported := range imports {
			if below := layerOf(imported); below >= 0 && below < layerOf(path) {
				t.Errorf("%s imports %s, which is above it", path, imported)
			}
		}
	}
}

// The harness is exempt, since it plays the other end of each protocol, and so is a channel that runs over another.
func TestOnlyTheListImportsAChannel(t *testing.T) {
	for path, imports := range importsByPackage(t) {
		for _, channel := range all.Channels {
			own := module + "channels/" + channel.Info().Name
			if slices.Contains(imports, own) && path != module+"channels/all" && all.Named(strings.TrimPrefix(path, module+"channels/")) == nil && !strings.HasPrefix(path, module+"harness/") {
				t.Errorf("%s imports %s; go through the interfaces of package channels", path, own)
			}
		}
	}
}
