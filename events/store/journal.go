package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"github.com/inturn-gateway/inturn/events"
)

// journalName names the journal's folder and is the subject of its frames.
const journalName = "journal"

// ErrJournalDamaged reports a journal that has lost acknowledged records. Nothing says which lanes
// they were of, so Open refuses such a folder unless RestoredFile is in it.
var ErrJournalDamaged = errors.New("the journal is damaged")

// journal is where every append goes first. Its files are blocks like a stream's, but the store
// writes them itself: the way through JetStream takes as long again as the sync.
type journal struct {
	folder string

	mu    sync.Mutex // held for the length of a commit
	last  uint64     // the sequence of the last frame that was taken in
	block int        // the number of the last block
	open  *openBlock // that block, while it takes frames
}

type openBlock struct {
	framer
	file        *os.File
	end, size   int    // of its frames, and with the room behind them
	data, frame []byte // buffers
}

func journalFolder(dir string) string { return filepath.Join(dir, journalName) }

// write puts the records of a group on disk as one frame. After an error it may be there or not.
func (j *journal) write(g *group) error {
	if j.open == nil {
		if err := j.beginBlock(); err != nil {
			return err
		}
	}
	b := j.open
	b.data = b.data[:0]
	for _, a := range g.appends {
		for i := range a.records {
			b.data = append(b.data, a.records[i].Raw...)
		}
	}
	b.frame = b.appendFrame(b.frame[:0], j.last+1, []byte(journalName), b.data)
	end := b.end + len(b.frame)
	if end > b.size && b.end >= busyBlock && len(b.frame) <= busyBlock {
		b.frame = append(b.frame, make([]byte, roomBytes)...)
	}
	if _, err := b.file.WriteAt(b.frame, int64(b.end)); err != nil {
		return err
	}
	if err := syncData(b.file); err != nil {
		return err
	}
	j.last, b.end, b.size = j.last+1, end, max(b.size, b.end+len(b.frame))
	return nil
}

func (j *journal) beginBlock() error {
	file, err := os.OpenFile(blockPath(j.folder, j.block+1), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	j.block++
	j.open = &openBlock{framer: newFramer(journalName, j.block), file: file}
	return SyncPaths(blocksFolder(j.folder))
}

// endBlock leaves later frames to a new block, and returns the number of the last one so far.
func (j *journal) endBlock() int {
	if j.open != nil {
		j.open.file.Close() // Whatever was acknowledged is synced.
		j.open = nil
	}
	return j.block
}

// trim deletes the blocks up to a number, in an order that no crash can make a hole in.
func (j *journal) trim(through int) error {
	blocks, err := listBlocks(j.folder)
	for i := 0; err == nil && i < len(blocks) && blocks[i] <= through; i++ {
		if err = os.Remove(blockPath(j.folder, blocks[i])); err == nil {
			err = SyncPaths(blocksFolder(j.folder))
		}
	}
	return err
}

// replayJournal puts the journal's records that the store has not seen into their lanes' tails.
// Those that were moved already drop out when the lane is loaded.
func (s *Store) replayJournal(ctx context.Context) error {
	j := &s.journal
	j.endBlock()
	if !exists(blocksFolder(j.folder)) {
		if err := cmp.Or(os.MkdirAll(blocksFolder(j.folder), 0o700), SyncPaths(j.folder, s.options.Dir)); err != nil {
			return err
		}
	}
	m := mender{store: s, stream: journalName, folder: j.folder, catalog: newCatalog()}
	if err := m.run(ctx); err != nil {
		return err
	}
	blocks, err := listBlocks(j.folder)
	if err != nil {
		return err
	}
	var loss error
	for _, j.block = range blocks {
		data, err := os.ReadFile(blockPath(j.folder, j.block))
		if err != nil {
			return err
		}
		for seq, records := range newFramer(journalName, j.block).all(data) {
			if seq <= j.last {
				continue
			}
			if j.last > 0 && seq > j.last+1 {
				loss = s.journalLoss(fmt.Sprintf("its frame %d is missing", j.last+1))
			}
			if j.last = seq; s.replay(records) != nil {
				loss = s.journalLoss(fmt.Sprintf("its frame %d is unreadable", seq))
			}
		}
	}
	return loss
}

func (s *Store) replay(data []byte) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for r, err := range events.ParseRecords(data) {
		if err != nil {
			return err
		}
		s.extendLocked(s.laneLocked(r.Lane), &r)
	}
	return nil
}

func (s *Store) journalLoss(detail string) error {
	return fmt.Errorf("%w: %s, so the latest records of any lane may be lost. To go on with what is readable, "+
		"create the empty file %s: the gateway then starts paused, and takes every open ticket as possibly sent",
		ErrJournalDamaged, detail, filepath.Join(s.options.Dir, RestoredFile))
}
