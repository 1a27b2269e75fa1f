package store

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/inturn-gateway/inturn/events"
)

// ErrJournalDamaged reports a journal that has lost acknowledged records. Nothing says which lanes
// they were of, so Open refuses such a folder unless RestoredFile is in it.
var ErrJournalDamaged = errors.New("the journal is damaged")

// journal is the stream that every append goes to first.
type journal struct {
	mu          sync.Mutex // held for the length of a commit
	stream      *stream
	blockStarts []uint64 // the first sequence of each block file begun since the last trim
}

func (j *journal) write(msg *nats.Msg) error {
	at, err := j.stream.write(context.Background(), msg)
	if err == nil && at.offset == 0 {
		j.blockStarts = append(j.blockStarts, j.stream.last)
	}
	return err
}

// trim drops the blocks that hold nothing after a sequence. To cut inside a block, JetStream
// would rewrite it while commits wait.
func (j *journal) trim(ctx context.Context, through uint64) error {
	j.mu.Lock()
	spent, _ := slices.BinarySearch(j.blockStarts, through+2)
	starts := j.blockStarts[:spent]
	j.blockStarts = j.blockStarts[spent:]
	j.mu.Unlock()
	if spent == 0 {
		return nil
	}
	err := j.stream.manage(ctx, func(ctx context.Context, handle jetstream.Stream) error {
		return handle.Purge(ctx, jetstream.WithPurgeSequence(starts[spent-1]))
	})
	if err != nil {
		return err
	}
	return SyncPaths(blocksFolder(j.stream.folder))
}

// replayJournal puts the journal's records that the store has not seen into their lanes' tails.
// Those that were moved already drop out when the lane is loaded.
func (s *Store) replayJournal(ctx context.Context) error {
	st := s.journal.stream
	var first uint64
	err := st.manage(ctx, func(_ context.Context, handle jetstream.Stream) error {
		first = handle.CachedInfo().State.FirstSeq
		return nil
	})
	if err != nil {
		return err
	}
	var loss error
	for seq := max(first, s.backlog.through+1); seq <= st.last; seq++ {
		data, err := st.get(ctx, seq)
		if err == nil {
			err = s.replay(data)
		}
		if isDamage(err) {
			loss = s.journalLoss(fmt.Sprintf("its message %d is unreadable", seq))
		} else if err != nil {
			return err
		}
		s.backlog.through = seq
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
		s.extendLocked(s.laneLocked(r.Lane), &r, r.Raw)
	}
	return nil
}

func (s *Store) journalLoss(detail string) error {
	return fmt.Errorf("%w: %s, so the latest records of any lane may be lost. To go on with what is readable, "+
		"create the empty file %s: the gateway then starts paused, and takes every open ticket as possibly sent",
		ErrJournalDamaged, detail, filepath.Join(s.options.Dir, RestoredFile))
}

// emptyJournal moves every record, stops the engine and deletes the journal's files. A purge would
// leave a marker behind, and with it bytes in a block file that belong to no record.
func (s *Store) emptyJournal(ctx context.Context) error {
	s.journal.mu.Lock() // Waits for the last commit.
	folder := s.journal.stream.folder
	s.journal.mu.Unlock()
	if err := s.moveBacklog(ctx); err != nil {
		return err
	}
	s.engine.stop()
	blocks, err := listBlocks(folder)
	if err != nil {
		return err
	}
	if err := os.RemoveAll(indexPath(folder)); err != nil {
		return err
	}
	for _, block := range blocks {
		if err := os.Remove(blockPath(folder, block)); err != nil {
			return err
		}
	}
	s.backlog.through = 0
	return SyncPaths(blocksFolder(folder))
}
