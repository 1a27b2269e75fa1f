package store

import (
	"os"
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
	if err := os.Rename(found, journalFolder(dir)); err != nil {
		return err
	}
	return SyncPaths(dir, streamsFolder(dir))
}
