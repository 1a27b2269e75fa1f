package store

import "github.com/inturn-gateway/inturn/events/durable"

// SyncPaths flushes files or folders to disk.
func SyncPaths(paths ...string) error { return durable.Sync(paths...) }
