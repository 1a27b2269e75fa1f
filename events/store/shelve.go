package store

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
)

// JetStream keeps state for each subject and block of a stream, and reads the whole stream after a
// kill. So the archive's finished blocks are put on the shelf, then cataloged, then dropped from
// the archive. Wherever a crash cuts that short, the next start finishes it.

// smallArchive is how many blocks a log's archive may have before any is shelved.
const smallArchive = 4

// shelve moves the archive's finished blocks to the shelf, if it has begun a new one.
func (s *Store) shelve(ctx context.Context) error {
	s.upkeep.Lock()
	defer s.upkeep.Unlock()
	s.mu.Lock()
	old, fault := s.archive, s.fault
	s.mu.Unlock()
	if fault != nil || old.blockStart == 0 || !s.mayShelve(old.block) {
		return fault
	}
	blocks, err := s.putOnShelf(old.block - 1)
	if err == nil {
		err = s.shelf.add(ctx, blocks)
	}
	if err != nil {
		return s.fail(err)
	}

	rest := &stream{engine: s.engine, name: old.name, folder: old.folder, catalog: old.catalog.from(old.block), tip: old.tip}
	rest.blockStart = 0
	s.mu.Lock()
	old.replaced.Store(true)
	s.archive = rest
	s.mu.Unlock()
	return s.fail(rest.dropBefore(ctx, old.blockStart))
}

func (s *Store) mayShelve(lastBlock int) bool {
	return !s.isCopy && lastBlock > s.options.smallArchive && s.needRoom(roomForStreams) == nil
}

// putOnShelf gives the shelf the archive's blocks up to a number, and returns those that it lacked.
// JetStream changes a finished block only to cut it at damage, and mending parts the two links.
func (s *Store) putOnShelf(through int) (added []int, _ error) {
	archive := streamFolder(s.options.Dir, archiveName)
	blocks, err := listBlocks(archive)
	if err := errors.Join(err, os.MkdirAll(blocksFolder(s.shelf.folder), 0o700)); err != nil {
		return nil, err
	}
	for _, block := range blocks {
		from, to := blockPath(archive, block), blockPath(s.shelf.folder, block)
		if block > through || exists(to) {
			continue
		}
		if err := linkOrCopy(from, to); err != nil {
			return nil, err
		}
		added = append(added, block)
	}
	return added, SyncPaths(blocksFolder(s.shelf.folder), s.shelf.folder, s.options.Dir)
}

func linkOrCopy(from, to string) error {
	if os.Link(from, to) == nil {
		return nil
	}
	data, err := os.ReadFile(from) // Some file systems have no links.
	if err != nil {
		return err
	}
	return writeFile(to, data)
}

// shelveBeforeStart takes from the archive what the shelf has or should have, before anything reads it.
func (s *Store) shelveBeforeStart() error {
	archive := streamFolder(s.options.Dir, archiveName)
	through, errShelf := lastBlock(s.shelf.folder)
	blocks, err := listBlocks(archive)
	if err := errors.Join(err, errShelf); err != nil || len(blocks) == 0 {
		return err
	}
	if last := blocks[len(blocks)-1]; s.mayShelve(last) {
		through = max(through, last-2) // The last block may prove to hold no message.
	}
	count, _ := slices.BinarySearch(blocks, through+1)
	if count == 0 {
		return nil
	}
	if _, err := s.putOnShelf(through); err != nil {
		return err
	}
	return removeBlocks(archive, blocks[:count])
}

// continueShelf gives an archive that has lost all its messages a stand-in for them. JetStream
// would number its blocks from 1 again, and they would pass for those on the shelf.
func (s *Store) continueShelf() error {
	last, err := lastBlock(s.shelf.folder)
	if err != nil || last == 0 {
		return err
	}
	archive := streamFolder(s.options.Dir, archiveName)
	if !exists(archive) {
		s.noteMissingArchive()
	}
	if err := errors.Join(os.MkdirAll(blocksFolder(archive), 0o700), os.RemoveAll(indexPath(archive))); err != nil {
		return err
	}
	standIn := newFramer(archiveName, last+1).appendFrame(nil, 1, []byte(archiveName), []byte(lostData))
	return errors.Join(writeFile(blockPath(archive, last+1), standIn), SyncPaths(archive, filepath.Dir(archive)))
}
