package peer

import (
	"time"

	"github.com/shirou/gopsutil/v4/process"
	"golang.org/x/sys/unix"
)

func startTime(p *process.Process) (time.Time, error) {
	milliseconds, err := p.CreateTime()
	return time.UnixMilli(milliseconds), err
}

func socketPID(fd int) int {
	pid, err := unix.GetsockoptInt(fd, unix.SOL_LOCAL, unix.LOCAL_PEERPID)
	if err != nil {
		return 0
	}
	return pid
}
