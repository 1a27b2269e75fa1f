package main

import "golang.org/x/sys/unix"

// countUnread is the ioctl FIONREAD.
const countUnread = unix.TIOCINQ
