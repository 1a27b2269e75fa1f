package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/nats-io/nats-server/v2/server"
)

// OpenCopy opens a temporary copy of the log in dir for reading, and changes nothing in dir, which
// a gateway may be using. It checks every stored message; Repairs lists what was wrong and is
// not known to the gateway yet. Close deletes the copy.
func OpenCopy(ctx context.Context, dir string) (*Store, error) {
	id, err := readID(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s is not an inturn data folder: it has no file %s", dir, idFile)
	}
	if err != nil {
		return nil, err
	}
	temp, err := os.MkdirTemp("", "inturn-copy-")
	if err != nil {
		return nil, err
	}
	s := newStore(Options{Dir: temp}, func() error { return os.RemoveAll(temp) })
	s.id, s.isCopy, s.readOnly = id, true, true
	if err := s.openCopy(ctx, dir); err != nil {
		return nil, errors.Join(fmt.Errorf("open a copy of %s: %w", dir, err), s.Close())
	}
	return s, nil
}

func (s *Store) openCopy(ctx context.Context, source string) error {
	if err := copyLog(ctx, source, s.options.Dir); err != nil {
		return err
	}
	journal := s.journal.folder
	if !exists(journal) {
		s.noteRepair(journalName, journal, "the journal is missing", false)
	}
	err := s.start(ctx)
	// Damage that the gateway has met is mended at its next start, and then shows only in reading.
	// A copy is judged the same before and after, so that a recovered lane passes.
	s.repairs = slices.DeleteFunc(s.repairs, func(r Repair) bool {
		return filepath.Ext(r.File) == ".blk" && exists(filepath.Join(source, r.File, "..", "..", suspectFile))
	})
	if errors.Is(err, ErrJournalDamaged) {
		s.noteRepair(journalName, journal, "the latest records of any lane may be lost", false)
		return nil
	}
	return err
}

// copyLog copies in the direction that records move, and the checkpoint before them all. So while
// a gateway runs, a record may be copied twice but is never missed.
func copyLog(ctx context.Context, from, to string) error {
	if err := copyFiles(from, to, idFile, checkpointFile, signerFile); err != nil {
		return err
	}
	if err := copyStream(ctx, findJournal(from), journalFolder(to), copyWritten); err != nil {
		return err
	}
	names, err := listStreams(from)
	if err != nil {
		return err
	}
	names = slices.DeleteFunc(names, func(name string) bool { return name == archiveName })
	for _, name := range append(names, archiveName) {
		if err := copyStream(ctx, streamFolder(from, name), streamFolder(to, name), copyFile); err != nil {
			return err
		}
	}
	return copyShelf(ctx, filepath.Join(from, shelfFolder), filepath.Join(to, shelfFolder))
}

// copyShelf leaves out the catalog, so that the copy rests on the blocks alone.
func copyShelf(ctx context.Context, from, to string) error {
	// A listing may miss a block that is being added and show the next, but not one before this.
	last, errLast := lastBlock(from)
	blocks, err := listBlocks(from)
	if err := errors.Join(errLast, err, os.MkdirAll(blocksFolder(to), 0o700)); err != nil {
		return err
	}
	return copyBlocks(ctx, from, to, slices.DeleteFunc(blocks, func(block int) bool { return block > last }), copyFile)
}

func copyStream(ctx context.Context, from, to string, copyBlock func(from, to string) error) error {
	if err := os.MkdirAll(blocksFolder(to), 0o700); err != nil {
		return err
	}
	// The index goes before the blocks, so that it names no message that the copy lacks.
	if err := copyFiles(from, to, server.JetStreamMetaFileSum, server.JetStreamMetaFile, indexPath("")); err != nil {
		return err
	}
	blocks, err := listBlocks(from)
	if err != nil {
		return err
	}
	if err := copyBlocks(ctx, from, to, blocks, copyBlock); err != nil {
		return err
	}
	if !exists(from) {
		return os.RemoveAll(to)
	}
	return os.WriteFile(filepath.Join(to, suspectFile), nil, 0o600)
}

// copyBlocks takes the oldest last, so that a trim of the journal leaves no hole in the copy.
func copyBlocks(ctx context.Context, from, to string, blocks []int, copyBlock func(from, to string) error) error {
	for _, block := range slices.Backward(blocks) {
		if err := cmp.Or(ctx.Err(), copyBlock(blockPath(from, block), blockPath(to, block))); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// copyFiles copies those of the named files that exist.
func copyFiles(from, to string, names ...string) error {
	for _, name := range names {
		if err := copyFile(filepath.Join(from, name), filepath.Join(to, name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

func copyFile(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Close())
}
