package e2e

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/inturn-gateway/inturn/harness/rig"
	"github.com/inturn-gateway/inturn/harness/rig/rigtest"
	"github.com/inturn-gateway/inturn/harness/target"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/api"
)

// mountPoint is set for the run of a test that has a mount namespace of its own.
const mountPoint = "E2E_MOUNT_POINT"

// smallDisk returns a folder on a small file system. For that it runs the test again in a mount
// namespace of its own; to the outer run, which is then done, it returns "".
func smallDisk(t *testing.T) string {
	if dir := os.Getenv(mountPoint); dir != "" {
		if err := syscall.Mount("tmpfs", dir, "tmpfs", 0, "size=16m"); err != nil {
			t.Skipf("cannot mount a tmpfs: %v", err)
		}
		return dir
	}
	inner := exec.CommandContext(t.Context(), os.Args[0], "-test.v", "-test.run=^"+t.Name()+"$")
	inner.Env = append(os.Environ(), mountPoint+"="+rigtest.ShortTempDir(t), "INTURN_BIN="+rigtest.Binary(t))
	inner.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNS,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
	}
	said, err := inner.CombinedOutput()
	if _, failed := errors.AsType[*exec.ExitError](err); failed {
		t.Fatalf("%s", said)
	}
	if err != nil || strings.Contains(string(said), "--- SKIP") {
		t.Skipf("no mount namespace is permitted here: %v %s", err, said)
	}
	return ""
}

func (w *world) fill(path string) {
	w.t.Helper()
	file, err := os.Create(path)
	w.must(err)
	defer file.Close()
	for chunk := make([]byte, 1<<20); err == nil; {
		_, err = file.Write(chunk)
	}
	if !errors.Is(err, syscall.ENOSPC) {
		w.t.Fatal(err)
	}
}

func TestAFullDiskIsRefusedAndSpaceBringsTheGatewayBack(t *testing.T) {
	t.Parallel()
	dir := smallDisk(t)
	if dir == "" {
		return
	}
	w := start(t, setup{options: rig.Options{Dir: dir}})
	w.reversed()
	filler := filepath.Join(dir, "filler")
	w.fill(filler)

	// Each is larger than the room that is left in a file's last page.
	large := strings.Repeat("x", 8192)
	w.refused(w.try(w.request("allow", "doc", large)), http.StatusServiceUnavailable)
	w.refused(w.try(w.request("allow", "new", large)), http.StatusServiceUnavailable)
	_, err := w.reviewer().Approve(t.Context(), "doc:1", api.Decision{Reason: large})
	w.refused(err, http.StatusServiceUnavailable)
	w.refused(w.agent().Health(t.Context()), http.StatusServiceUnavailable)
	w.wantCards("doc", "1 pending", "2 approved (waiting for 1)")
	w.equal("arrivals on a full disk", w.target.Log(), "")

	w.must(os.Remove(filler))
	w.await("the gateway to take calls again", func() bool { return w.agent().Health(t.Context()) == nil })
	w.approve("doc:1")
	w.settles("doc:2", lanes.Succeeded)
	w.equal("the next ref", w.submit("ask", "doc", "C").Ref, "doc:3")
	w.equal("the new lane's first ref", w.submit("ask", "new", "D").Ref, "new:1")
	w.restart()
	w.wantJournal("doc", inFlightStory, "1 succeeded, 2 dispatched, 2 succeeded", "3 accepted")
	w.wantArrivals("doc", "1 A", "2 B")
	w.wantSoundLog()
}

func TestAnAnswerThatMeetsAFullDiskIsRecordedOnceThereIsSpace(t *testing.T) {
	t.Parallel()
	dir := smallDisk(t)
	if dir == "" {
		return
	}
	w := start(t, setup{options: rig.Options{Dir: dir}})
	w.target.Handle(func(target.Arrival) target.Answer { return target.Answer{Body: make([]byte, 8192)} })
	release := w.inFlight()
	filler := filepath.Join(dir, "filler")
	w.fill(filler)
	release()
	w.await("the gateway to meet the full disk", func() bool { return w.agent().Health(t.Context()) != nil })
	w.wantArrivals("doc", "1 A")

	w.must(os.Remove(filler))
	w.settles("doc:2", lanes.Succeeded)
	w.wantJournal("doc", inFlightStory, "1 succeeded, 2 dispatched, 2 succeeded")
	w.wantArrivals("doc", "1 A", "2 B")
	w.wantSoundLog()
}

func TestAGatewayStartsOnAFullDisk(t *testing.T) {
	t.Parallel()
	dir := smallDisk(t)
	if dir == "" {
		return
	}
	w := start(t, setup{options: rig.Options{Dir: dir}})
	w.reversed()
	for i := range 2 { // What the first start made room for is filled too.
		w.Kill()
		w.fill(filepath.Join(dir, fmt.Sprint("filler", i)))
		w.must(w.Start(t.Context()))
		w.wantCards("doc", "1 pending", "2 approved (waiting for 1)")
		w.refused(w.try(w.request("allow", "doc", "C")), http.StatusServiceUnavailable)
	}

	w.must(os.Remove(filepath.Join(dir, "filler0")))
	w.await("the gateway to take calls again", func() bool { return w.agent().Health(t.Context()) == nil })
	w.approve("doc:1")
	w.settles("doc:2", lanes.Succeeded)
	w.wantArrivals("doc", "1 A", "2 B")
	w.wantSoundLog()
}
