package main_test

import (
	"bytes"
	"strings"
	"testing"

	"github.com/inturn-gateway/inturn/harness/rig"
	"github.com/inturn-gateway/inturn/harness/rig/rigtest"
	"github.com/inturn-gateway/inturn/lanes/api"
)

func TestABodyMayBeAsLargeAsItsTargetAllows(t *testing.T) {
	t.Parallel()
	g := rigtest.Start(t, rig.Options{Config: `
targets:
  usual: {url: "https://usual.example"}
  large: {url: "https://large.example", max_body: 2MiB}
`})
	for target, want := range map[string]string{"usual": "max_body", "large": "large:1 pending"} {
		cmd := g.Command(t.Context(), rig.AgentA, "http", target, "PUT", "/file", "--body-file=-", "--wait=0")
		cmd.Stdin = bytes.NewReader(bytes.Repeat([]byte("x"), api.MaxBodyBytes+1))
		if said, err := cmd.CombinedOutput(); !strings.Contains(string(said), want) {
			t.Errorf("%s: got %q (%v), want %q in it", target, said, err, want)
		}
	}
}
