package e2e

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/harness/rig"
	"github.com/inturn-gateway/inturn/harness/rig/rigtest"
	"github.com/inturn-gateway/inturn/harness/target"
	"github.com/inturn-gateway/inturn/lanes/api"
)

// setup describes a gateway with one target, named "sys".
type setup struct {
	ssh bool
	// actions adds to "ask" and "allow", or replaces them, and gives each one's further settings.
	// An action NAME matches POST /NAME/{doc}, or the command NAME {doc}, in the lane {doc}.
	actions map[string]string
	yaml    string // further lines for the actions section, or further sections
	url     string // an HTTP target of the test's own, in place of the recording one
	options rig.Options
}

func (s setup) config(reach string) string {
	actions := map[string]string{"ask": "approval: ask", "allow": "approval: allow"}
	maps.Copy(actions, s.actions)
	pattern := "POST /%s/{doc}"
	if s.ssh {
		pattern = "%s {doc}"
	}
	var config strings.Builder
	fmt.Fprintf(&config, "targets:\n  sys: {%s}\nactions:\n", reach)
	for _, name := range slices.Sorted(maps.Keys(actions)) {
		fmt.Fprintf(&config, "  %s: {target: sys, match: %q, lane: \"{doc}\", %s}\n", name, fmt.Sprintf(pattern, name), actions[name])
	}
	return config.String() + s.yaml + "\n"
}

// world is a running gateway and its target.
type world struct {
	*rig.Gateway
	t      *testing.T
	setup  setup
	reach  string // the target's settings
	target *target.Recorder
	sshd   *target.SSH
}

func start(t *testing.T, s setup) *world {
	t.Helper()
	w := &world{t: t, setup: s}
	if s.ssh {
		sshd, err := target.StartSSH()
		w.must(err)
		t.Cleanup(sshd.Close)
		w.sshd, w.target = sshd, sshd.Recorder
		w.reach = "ssh: deploy@" + sshd.Addr + ", known_hosts: ./known_hosts, credential: {ssh_key: {file: ./id}}"
		s.options.Files = map[string][]byte{"known_hosts": []byte(sshd.KnownHosts), "id": sshd.ClientKey}
	} else {
		httpd, err := target.StartHTTP()
		w.must(err)
		t.Cleanup(httpd.Close)
		w.target, w.reach = httpd.Recorder, fmt.Sprintf("url: %q", cmp.Or(s.url, httpd.URL))
	}
	s.options.Config = s.config(w.reach)
	w.Gateway = rigtest.Start(t, s.options)
	return w
}

// onBothChannels runs a test once over HTTP and once over SSH, each on a gateway of its own.
func onBothChannels(t *testing.T, s setup, test func(w *world)) {
	t.Parallel()
	for _, channel := range []string{"http", "ssh"} {
		s := s
		s.ssh = channel == "ssh"
		t.Run(channel, func(t *testing.T) {
			t.Parallel()
			test(start(t, s))
		})
	}
}

// alone starts a gateway for a test that runs in parallel with the others.
func alone(t *testing.T, s setup) *world {
	t.Parallel()
	return start(t, s)
}

func (w *world) must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

func (w *world) await(what string, done func() bool) {
	w.t.Helper()
	w.must(rig.Await(w.t.Context(), what, func() (bool, error) { return done(), nil }))
}

func (w *world) restart() {
	w.t.Helper()
	w.must(w.Restart(w.t.Context()))
}

// crash is kill -9 and a new start.
func (w *world) crash() {
	w.t.Helper()
	w.Kill()
	w.must(w.Start(w.t.Context()))
}

// hangUp writes a configuration and sends SIGHUP.
func (w *world) hangUp(s setup) {
	w.t.Helper()
	s.ssh = w.setup.ssh
	w.must(w.WriteConfig(s.config(w.reach)))
	w.Signal(syscall.SIGHUP)
}

// reload is hangUp, and waits until the change is recorded. It serves once for each gateway.
func (w *world) reload(s setup) {
	w.t.Helper()
	w.hangUp(s)
	w.await("the second configuration in Activity", func() bool {
		control, err := w.reviewer().Activity(w.t.Context(), api.ActivityQuery{Lane: events.ControlLane})
		w.must(err)
		return len(slices.DeleteFunc(control.Events, func(e api.Event) bool { return e.Event != events.Configured })) == 2
	})
}

// cli runs a command with a token until it ends.
func (w *world) cli(name string, args ...string) *rig.Process {
	w.t.Helper()
	process := w.spawn(name, args...)
	process.Wait()
	return process
}

func (w *world) spawn(name string, args ...string) *rig.Process {
	w.t.Helper()
	process, err := w.Spawn(w.t.Context(), name, args...)
	w.must(err)
	return process
}
