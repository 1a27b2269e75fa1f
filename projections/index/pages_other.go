//go:build !linux

package index

// ReleasePages does nothing on this system.
func (*Index) ReleasePages() {}
