package main

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// layers is the table in docs/development.md. A package is in the layer of its longest prefix.
var layers = []string{
	"cmd/inturn", "cmd/internal", "harness",
	"lanes/gateway", "lanes/admission", "lanes/control", "lanes/engine", "lanes/waiters", "lanes/quota",
	"lanes/client", "projections", "channels",
	"lanes/config", "lanes/access", "lanes/internal", "lanes/api", "lanes", "events/store", "events",
}

func TestImportsPointDown(t *testing.T) {
	const module = "github.com/inturn-gateway/inturn/"
	listed, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, module+"...").Output()
	if err != nil {
		t.Fatal(err)
	}
	layer := func(path string) int {
		return slices.IndexFunc(layers, func(l string) bool { return strings.HasPrefix(path+"/", module+l+"/") })
	}
	for line := range strings.Lines(string(listed)) {
		paths := strings.Fields(line)
		if layer(paths[0]) < 0 {
			t.Errorf("%s is in no layer", paths[0])
		}
		for _, imported := range paths[1:] {
			if below := layer(imported); below >= 0 && below < layer(paths[0]) {
				t.Errorf("%s imports %s, which is above it", paths[0], imported)
			}
		}
	}
}
