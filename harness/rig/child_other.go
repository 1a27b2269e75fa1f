//go:build !linux

package rig

import "syscall"

// childAttributes spares a child the terminal's Ctrl-C, so that its owner ends it in order.
func childAttributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }
