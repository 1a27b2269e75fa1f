package peer

import (
	"errors"
	"math"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/shirou/gopsutil/v4/process"

	"github.com/inturn-gateway/inturn/events"
)

const (
	// maxAncestors bounds a walk over parents, which may change while it is under way.
	maxAncestors = 64
	// startSlack allows for a claim that was rounded, and for small corrections of the clock.
	startSlack = 2 * time.Second
)

var hostname = sync.OnceValue(func() string {
	name, _ := os.Hostname() // without one, no claim is taken for local
	return name
})

// verify returns what the kernel knows of the claimed process if that is the peer or its
// ancestor, or of the peer if there is no claim. Otherwise it returns nil.
func verify(peer int, claim *events.Process) *events.Process {
	pid := peer
	for range maxAncestors {
		if claim == nil || claim.PID == pid {
			known, err := Describe(pid)
			if err != nil {
				return nil
			}
			known.Verified = true
			return &known
		}
		p, err := find(pid)
		if err != nil {
			return nil
		}
		parent, err := p.Ppid()
		if err != nil {
			return nil
		}
		pid = int(parent)
	}
	return nil
}

// Describe returns what the kernel knows of a process of this host. For one process it gives the
// same start time on every call.
func Describe(pid int) (events.Process, error) {
	p, err := find(pid)
	if err != nil {
		return events.Process{}, err
	}
	started, err := startTime(p)
	if err != nil {
		return events.Process{}, err
	}
	executable, err := p.Exe()
	if err != nil {
		executable, _ = p.Name() // of another user's process, the kernel shows only the name
	}
	return events.Process{PID: pid, Started: started.UTC(), Executable: strings.ToValidUTF8(executable, "\ufffd"), Host: hostname()}, nil
}

// Alive reports false only for a process of this host that has ended, or whose id now belongs to
// another. A claim that lacks the host or the start time cannot be followed, and counts as alive.
func Alive(known events.Process) bool {
	if known.Host == "" || known.Host != hostname() || known.Started.IsZero() {
		return true
	}
	p, err := find(known.PID)
	if err != nil {
		return !errors.Is(err, process.ErrorProcessNotRunning)
	}
	if status, err := p.Status(); err == nil && slices.Contains(status, process.Zombie) {
		return false
	}
	started, err := startTime(p)
	return err != nil || started.Sub(known.Started).Abs() <= startSlack
}

func find(pid int) (*process.Process, error) {
	if pid <= 0 || pid > math.MaxInt32 {
		return nil, process.ErrorProcessNotRunning
	}
	return process.NewProcess(int32(pid))
}
