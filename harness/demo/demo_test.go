package demo_test

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/inturn-gateway/inturn/harness/demo"
	"github.com/inturn-gateway/inturn/harness/rig/rigtest"
	"github.com/inturn-gateway/inturn/lanes/client"
)

func wantInOrder(t *testing.T, said string, parts ...string) {
	t.Helper()
	rest, found := said, false
	for _, part := range parts {
		if _, rest, found = strings.Cut(rest, part); !found {
			t.Fatalf("want %q, in its place, in:\n%s", part, said)
		}
	}
}

func wantNothingLeft(t *testing.T, temp, said string) {
	t.Helper()
	if left, err := os.ReadDir(temp); len(left) > 0 || err != nil {
		t.Errorf("left behind: %v %v", left, err)
	}
	gateway, err := client.New(client.Options{URL: regexp.MustCompile(`http://[\d.:]+`).FindString(said)})
	if err != nil || gateway.Health(t.Context()) == nil {
		t.Errorf("the gateway still answers (%v)", err)
	}
}

func TestWithoutATerminalItPlaysThrough(t *testing.T) {
	cmd, temp := exec.CommandContext(t.Context(), rigtest.Binary(t), "demo"), rigtest.ShortTempDir(t)
	cmd.Dir, cmd.Env = temp, append(os.Environ(), "TMPDIR="+temp, "INTURN_TOKEN=of-another-gateway", "INTURN_CA=absent.pem")
	said, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, said)
	}
	wantInOrder(t, string(said), "release-prod:1  agent-a", "release-prod:2  agent-b",
		"approve 2", "2 approved (waiting for 1)", "received nothing", "approve 1",
		`ticket=1 POST /write {"value":"A","ticket":1}`, `ticket=2 POST /write {"value":"B","ticket":2}`)
	wantNothingLeft(t, temp, string(said))
}

func TestTheUserIsTheReviewer(t *testing.T) {
	for _, test := range []struct {
		typed    string
		arrivals []uint64
		says     []string
	}{
		{"\n\n", []uint64{1, 2}, []string{"[approve 2]", "2 approved (waiting for 1)", "[approve 1]"}},
		{"what\r\napprove 9\r\nAPPROVE 2\r\nreject release-prod:1\r\n", []uint64{2}, []string{"Type approve N", "Type approve N", "release-prod:9", "1 rejected"}},
		{"approve 2\ncancel 2\n", []uint64{1}, []string{"2 cancelled", "1 succeeded"}},
	} {
		var said strings.Builder
		result, err := demo.Run(t.Context(), demo.Options{Binary: rigtest.Binary(t), In: strings.NewReader(test.typed), Out: &said})
		if err != nil || !slices.Equal(result.Arrivals, test.arrivals) {
			t.Errorf("typing %q: arrivals %v, %v; want %v", test.typed, result.Arrivals, err, test.arrivals)
		}
		wantInOrder(t, said.String(), test.says...)
	}
}

func TestAClosedPipeLeavesNothingBehind(t *testing.T) {
	temp := rigtest.ShortTempDir(t)
	cmd := exec.CommandContext(t.Context(), "sh", "-c", `"$0" demo | head -n 1`, rigtest.Binary(t))
	cmd.Env = append(os.Environ(), "TMPDIR="+temp)
	said, err := cmd.Output()
	if err != nil {
		t.Fatal(err)
	}
	wantNothingLeft(t, temp, string(said))
}

// interrupter is a user who presses Ctrl-C at the first prompt.
type interrupter struct {
	strings.Builder
	interrupt func()
}

func (i *interrupter) Write(b []byte) (int, error) {
	if strings.Contains(string(b), "reviewer [") {
		i.interrupt()
	}
	return i.Builder.Write(b)
}

func TestAnInterruptionLeavesNothingBehind(t *testing.T) {
	binary, temp := rigtest.Binary(t), rigtest.ShortTempDir(t)
	t.Setenv("TMPDIR", temp)
	ctx, interrupt := context.WithCancel(t.Context())
	keyboard, _ := io.Pipe()
	defer keyboard.Close()
	user := &interrupter{interrupt: interrupt}
	if _, err := demo.Run(ctx, demo.Options{Binary: binary, In: keyboard, Out: user}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want the interruption", err)
	}
	wantNothingLeft(t, temp, user.String())
}
