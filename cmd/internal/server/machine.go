package server

import (
	"fmt"
	"math"
	"syscall"

	"github.com/KimMachineGun/automemlimit/memlimit"

	"github.com/inturn-gateway/inturn/lanes/config"
)

// heapShare leaves the rest of the memory to what the Go runtime does not count, such as mapped files.
const heapShare = 0.8

// measureMachine finds what the process may use, and has the garbage collector heed the memory
// limit: GOMEMLIMIT, or else the container's, or else the machine's.
func measureMachine() (config.Machine, error) {
	var files syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_NOFILE, &files); err != nil {
		return config.Machine{}, fmt.Errorf("read the limit on open files: %w", err)
	}
	memory, err := memlimit.Set(memlimit.WithRatio(heapShare), memlimit.WithProvider(memlimit.ApplyFallback(memlimit.FromCgroup, memlimit.FromSystem)))
	if err != nil {
		return config.Machine{}, fmt.Errorf("read the memory limit: %w; set GOMEMLIMIT, as in GOMEMLIMIT=1GiB", err)
	}
	return config.Machine{Files: int(min(files.Cur, math.MaxInt32)), Memory: int(memory)}, nil
}

// loadConfig reads the configuration, with its limits lowered to what the machine can bear.
func (s *server) loadConfig() (*config.Config, error) {
	c, err := config.Load(s.ConfigPath)
	if err != nil {
		return nil, err
	}
	if fitted := c.Limits.Within(s.machine); fitted.InFlight != c.Limits.InFlight || fitted.Connections != c.Limits.Connections {
		s.Logger.Info("limits are lowered to fit the open files and the memory that this process may use",
			"files", s.machine.Files, "memory", s.machine.Memory, "connections", fitted.Connections, "in_flight", fitted.InFlight)
	}
	c.Limits = c.Limits.Within(s.machine)
	return c, nil
}
