//go:build !linux

package main

// countUnread is the ioctl FIONREAD of macOS and the BSDs, which package unix does not name.
const countUnread = 0x4004667f
