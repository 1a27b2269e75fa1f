package rig

import "syscall"

// childAttributes spares a child the terminal's Ctrl-C, so that its owner ends it in order, and
// has it die with an owner that is killed.
func childAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}
