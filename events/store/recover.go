package store

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/events/archive"
	"github.com/inturn-gateway/inturn/events/broker"
	"github.com/inturn-gateway/inturn/events/durable"
)

// state is how the folder was left. JetStream cuts a damaged stream without a word, so this and the
// archive are what a start holds the stream against.
type state struct {
	stopped  bool
	sequence uint64 // if it was stopped, the last commit
	boot     string // if not, which start of the system it was running under
}

// stateBytes lets the file be overwritten in place, which needs no room on the disk.
const stateBytes = 64

func running() state {
	boot, _ := os.ReadFile("/proc/sys/kernel/random/boot_id") // Only Linux has it.
	return state{boot: strings.TrimSpace(string(boot))}
}

// sameBoot reports whether the system has run ever since, and so has kept even unsynced writes.
func (st state) sameBoot() bool { return st.boot != "" && st.boot == running().boot }

func readState(dir string) (st state) {
	text, _ := os.ReadFile(filepath.Join(dir, stateFile)) // Without it, nothing is known.
	if _, err := fmt.Sscanf(string(text), "stopped after commit %d", &st.sequence); err == nil {
		st.stopped = true
	} else {
		_, _ = fmt.Sscanf(string(text), "running in boot %s", &st.boot)
	}
	return st
}

func writeState(dir string, st state) error {
	text := "running in boot " + st.boot
	if st.stopped {
		text = fmt.Sprint("stopped after commit ", st.sequence)
	}
	return durable.WriteAt(filepath.Join(dir, stateFile), fmt.Appendf(nil, "%-*s\n", stateBytes-1, text), 0)
}

// recover opens the archive, and adds the commits that it lacks from the stream of the last run.
// If neither can vouch for the log's end, the folder counts as restored.
func (s *Store) recover(ctx context.Context, id events.ID) (err error) {
	left, hasStream := readState(s.options.Dir), exists(s.path(commitsFolder))
	old := sync.OnceValue(func() *broker.Broker {
		if hasStream {
			b, err := s.commits.startBroker()
			if s.commits.broker.Store(b); err != nil {
				s.options.Logger.Warn("the commits stream of the last run does not open", "error", err)
			}
		}
		return s.commits.broker.Load()
	})
	defer func() {
		if b := s.commits.broker.Swap(nil); b != nil {
			b.Stop()
		}
		// With no full segment all has been checked, and after a restore positions may be used again.
		if err == nil && (s.archive.Settled() == 0 || exists(s.path(RestoredFile))) {
			err = s.streams.dropLastRun()
		}
	}()
	opening := true
	s.archive, err = archive.Open(ctx, archive.Options{
		Dir: s.path(archiveFolder), Log: id, Logger: s.options.Logger, SegmentBytes: s.options.segmentBytes, Follows: s.options.Follows,
		Copies: s.streams.copies,
		Recall: func(after uint64) []*archive.Commit {
			if opening {
				old()
			}
			return recall(s.commits.broker.Load(), after)
		},
		OnLoss: func(unsigned bool) error {
			if s.lost.Store(true); opening && unsigned && !s.options.Follows {
				return s.markRestored("the end of the archive is damaged")
			}
			return nil
		},
	})
	if opening = false; err != nil || s.options.Follows || left.stopped && s.archive.Sequence() >= left.sequence {
		return err
	}
	whole, err := s.replay(ctx, old(), left)
	if err != nil || whole {
		return err
	}
	return s.markRestored("the commits stream is damaged or missing, and the archive may lack its last commits")
}

func (s *Store) replay(ctx context.Context, b *broker.Broker, left state) (whole bool, _ error) {
	var first, last uint64
	if b != nil {
		ctx, cancel := context.WithTimeout(ctx, requestTimeout)
		defer cancel()
		if stream, err := b.State(ctx); err == nil {
			first, last = max(stream.FirstSeq, 1), stream.LastSeq
		}
	}
	gap := first > s.archive.Sequence()+1
	if after := max(s.archive.Sequence()+1, first) - 1; last > after {
		for _, c := range recall(b, after) {
			if left.stopped && c.Sequence > left.sequence {
				break
			}
			if err := s.Apply(c); err != nil {
				return false, err
			}
		}
	}
	// The archive has each commit before its caller hears of it, but unsynced.
	reached := s.archive.Sequence()
	return !gap && (first > 0 && last == reached || left.stopped && reached >= left.sequence || left.sameBoot() && last <= reached), ctx.Err()
}

// recall returns the commits after a sequence, up to the first that the stream cannot give.
func recall(b *broker.Broker, after uint64) (commits []*archive.Commit) {
	for b != nil {
		messages, _ := b.Read(context.Background(), after+1, requestTimeout) // The caller sees how far it came.
		for _, m := range messages {
			c, err := archive.ParseCommit(m.Data)
			if err != nil || c.Sequence != after+1 {
				return commits
			}
			commits, after = append(commits, c), c.Sequence
		}
		if len(messages) == 0 {
			break
		}
	}
	return commits
}
