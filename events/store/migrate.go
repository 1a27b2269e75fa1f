package store

import (
	"os"
	"path/filepath"

	"github.com/nats-io/nats-server/v2/server"
)

// findJournal returns the journal's folder. A log may have it among JetStream's streams, with the
// same blocks.
func findJournal(dir string) string {
	if asStream := streamFolder(dir, journalName); exists(asStream) {
		return asStream
	}
	return journalFolder(dir)
}

// migrateJournal takes such a journal out of JetStream's hands.
func migrateJournal(dir string) error {
	found := findJournal(dir)
	if found == journalFolder(dir) {
		return nil
	}
	for _, stale := range []string{server.JetStreamMetaFile, server.JetStreamMetaFileSum, indexPath("")} {
		if err := os.RemoveAll(filepath.Join(found, stale)); err != nil {
			return err
		}
	}
	if err := os.Rename(found, journalFolder(dir)); err != nil {
		return err
	}
	return SyncPaths(dir, streamsFolder(dir))
}
