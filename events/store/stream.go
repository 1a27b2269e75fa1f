package store

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

const (
	journalName = "journal"
	archiveName = "archive"
	lanePrefix  = "lane-"
)

var (
	errUnreadable = errors.New("a stored message is missing or fails its checksum")
	errReplaced   = errors.New("the stream was archived or reopened")
)

// stream is one generation of a JetStream stream. It has one writer at a time, and any readers.
type stream struct {
	engine   *engine
	name     string
	last     atomic.Uint64 // the sequence of its last message
	replaced atomic.Bool   // set before the name can come to mean another generation

	// For the writer only.
	nextBlock int // the number of the block file that JetStream will make next
	bytes     uint64
	written   time.Time
	damaged   bool // it is kept as evidence, however idle
}

func streamConfig(name string) jetstream.StreamConfig {
	subject := name
	if name == archiveName {
		subject = archiveSubject("*")
	}
	return jetstream.StreamConfig{
		Name:        name,
		Subjects:    []string{subject},
		Storage:     jetstream.FileStorage,
		Replicas:    1,
		AllowDirect: true,
		// A limit that is never reached, because having one halves the size of block files, and
		// JetStream loads a whole block to read one message.
		MaxMsgsPerSubject: math.MaxInt64,
	}
}

// createStream makes a stream. If its folder is there, JetStream takes in the blocks it holds.
func (e *engine) createStream(ctx context.Context, name string) (*stream, error) {
	var info *jetstream.StreamInfo
	err := e.do(ctx, name, func(ctx context.Context, js jetstream.JetStream) error {
		made, err := js.CreateStream(ctx, streamConfig(name))
		if err == nil {
			info = made.CachedInfo()
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	st, err := e.newStream(info)
	if err != nil {
		return nil, err
	}
	// JetStream syncs the files of a new stream, but not the folders that lead to them.
	return st, syncPaths(blocksFolder(st.folder()), st.folder(), streamsFolder(e.dir))
}

func (e *engine) newStream(info *jetstream.StreamInfo) (*stream, error) {
	st := &stream{engine: e, name: info.Config.Name, bytes: info.State.Bytes, written: info.State.LastTime}
	st.last.Store(info.State.LastSeq)
	blocks, err := listBlocks(st.folder())
	if st.nextBlock = 1; len(blocks) > 0 {
		st.nextBlock = blocks[len(blocks)-1] + 1
	}
	return st, err
}

func (st *stream) folder() string { return filepath.Join(streamsFolder(st.engine.dir), st.name) }

// write puts a message on disk directly after the last one, and reports whether it began a block.
// After an error the message may be there or not.
func (st *stream) write(ctx context.Context, msg *nats.Msg) (newBlock bool, err error) {
	last := st.last.Load()
	if err := st.engine.publish(st.name, msg, last); err != nil {
		// Sent again, it lands, or is refused because the first one did. The bytes tell which.
		if again := st.engine.publish(st.name, msg, last); again != nil {
			if !isTaken(again) {
				return false, err
			}
			if m, getErr := st.get(ctx, last+1); getErr != nil || !bytes.Equal(m.Data, msg.Data) {
				return false, err
			}
		}
	}
	if newBlock = exists(blockPath(st.folder(), st.nextBlock)); newBlock {
		if err := syncPaths(blocksFolder(st.folder())); err != nil {
			return false, err
		}
		st.nextBlock++
	}
	st.bytes += uint64(len(msg.Data))
	st.written = time.Now()
	st.last.Store(last + 1)
	return newBlock, nil
}

// isTaken reports whether a publish was refused because its place in the stream is taken.
func isTaken(err error) bool {
	const takenInCluster = 10164
	refusal, ok := errors.AsType[*jetstream.APIError](err)
	return ok && (refusal.ErrorCode == jetstream.JSErrCodeStreamWrongLastSequence || refusal.ErrorCode == takenInCluster)
}

// stored is a message as JetStream returns it.
type stored struct {
	*nats.Msg
	seq uint64
}

func (st *stream) get(ctx context.Context, seq uint64) (stored, error) {
	return st.request(ctx, fmt.Appendf(nil, `{"seq":%d}`, seq))
}

// getNext returns the first message on a subject at or after seq, passing over unreadable ones.
func (st *stream) getNext(ctx context.Context, subject string, seq uint64) (stored, error) {
	return st.request(ctx, fmt.Appendf(nil, `{"seq":%d,"next_by_subj":%q}`, seq, subject))
}

func (st *stream) getLast(ctx context.Context, subject string) (stored, error) {
	return st.request(ctx, fmt.Appendf(nil, `{"last_by_subj":%q}`, subject))
}

// request makes a direct get. The client's own call for it needs a handle that a restart of the
// engine would break.
func (st *stream) request(ctx context.Context, query []byte) (m stored, err error) {
	err = st.engine.do(ctx, st.name, func(ctx context.Context, js jetstream.JetStream) error {
		if m.Msg, err = js.Conn().RequestWithContext(ctx, "$JS.API.DIRECT.GET."+st.name, query); err != nil {
			return err
		}
		if m.seq, err = strconv.ParseUint(m.Header.Get(jetstream.SequenceHeader), 10, 64); err != nil {
			return errUnreadable // The answer is a bare "404", whatever the cause.
		}
		return nil
	})
	if st.replaced.Load() {
		return stored{}, errReplaced
	}
	return m, err
}

// suspect has the next start check every message of the stream and mend it. Left alone, JetStream
// would one day cut off the sound messages behind a damaged one.
func (st *stream) suspect() {
	if err := os.WriteFile(filepath.Join(st.folder(), suspectFile), nil, 0o600); err != nil {
		st.engine.logger.Error("cannot mark a stream for checking", "stream", st.name, "error", err)
	}
}

// manage runs one of the rarer requests, for which the client wants a handle.
func (st *stream) manage(ctx context.Context, request func(context.Context, jetstream.Stream) error) error {
	return st.engine.do(ctx, st.name, func(ctx context.Context, js jetstream.JetStream) error {
		handle, err := js.Stream(ctx, st.name)
		if err != nil {
			return err
		}
		return request(ctx, handle)
	})
}
