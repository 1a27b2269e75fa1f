package peer

import (
	"math"
	"time"

	"github.com/prometheus/procfs"
	"github.com/shirou/gopsutil/v4/process"
	"golang.org/x/sys/unix"
)

// startTime asks procfs, which adds the kernel's own boot time. In a container gopsutil works that
// out from the uptime, and so gives one process different start times.
func startTime(p *process.Process) (time.Time, error) {
	proc, err := procfs.NewProc(int(p.Pid))
	if err != nil {
		return time.Time{}, err
	}
	stat, err := proc.Stat()
	if err != nil {
		return time.Time{}, err
	}
	seconds, err := stat.StartTime()
	return time.UnixMilli(int64(math.Round(seconds * 1000))), err
}

func socketPID(fd int) int {
	credentials, err := unix.GetsockoptUcred(fd, unix.SOL_SOCKET, unix.SO_PEERCRED)
	if err != nil {
		return 0
	}
	return int(credentials.Pid)
}
