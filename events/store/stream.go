package store

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

const (
	archiveName = "archive"
	lanePrefix  = "lane-"
)

var (
	errUnreadable = errors.New("a stored message is missing or fails its checksum")
	errMending    = errors.New("the log's files are being mended; try again shortly")
	errReplaced   = errors.New("the stream was archived or reopened")
)

// stream is one generation of a JetStream stream. It has one writer at a time, and any readers.
type stream struct {
	engine       *engine
	name, folder string
	catalog      *catalog
	replaced     atomic.Bool // set before the name can come to mean another generation
	tip
}

// tip is where a stream ends. It is for the writer only.
type tip struct {
	last       uint64 // the sequence of the last message
	block      int    // the number of the last block file
	end        int64  // and its size
	blockStart uint64 // and its first sequence, if it was begun in this generation
	listed     bool   // its entry in its folder is synced, which JetStream does not see to
	bytes      uint64
	written    time.Time
	damaged    bool // it is kept as evidence, however idle
}

func streamConfig(name string) jetstream.StreamConfig {
	return jetstream.StreamConfig{
		Name:     name,
		Subjects: []string{subjectOf(name, "*")},
		Storage:  jetstream.FileStorage,
		Replicas: 1,
		// The least allowed. At each start JetStream reads all messages of this window, for ids
		// that the store never sets.
		Duplicates: 100 * time.Millisecond,
		// A limit that is never reached, because having one halves the size of block files, and
		// JetStream keeps a stream's last block in memory.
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
	st, err := e.newStream(info, newCatalog())
	if err != nil {
		return nil, err
	}
	// JetStream syncs the files of a new stream, but not the folders that lead to them.
	return st, SyncPaths(blocksFolder(st.folder), st.folder, streamsFolder(e.dir))
}

// newStream takes what JetStream says of a stream, and what its blocks held before JetStream started.
func (e *engine) newStream(info *jetstream.StreamInfo, c *catalog) (_ *stream, err error) {
	name, state := info.Config.Name, info.State
	st := &stream{
		engine: e, name: name, folder: streamFolder(e.dir, name), catalog: c,
		tip: tip{last: state.LastSeq, bytes: state.Bytes, written: state.LastTime},
	}
	if c == nil || c.messages != state.Msgs { // JetStream has cut a block.
		if st.catalog, err = readCatalog(st.folder, name); err != nil {
			return nil, err
		}
	}
	if lane, ok := laneOf(name, ""); ok && st.catalog.lastSeq < state.LastSeq {
		st.catalog.add(lane, location{}, unknownID)
	}
	if st.block, err = lastBlock(st.folder); err != nil || st.block == 0 {
		return st, err
	}
	st.end, err = fileSize(blockPath(st.folder, st.block))
	return st, err
}

// write puts a message on disk directly after the last one. After an error it may be there or not.
func (st *stream) write(msg *nats.Msg) (location, error) {
	if err := st.engine.publish(st.name, msg, st.last); err != nil {
		return location{}, err
	}
	end, err := fileSize(blockPath(st.folder, st.block))
	if end == st.end { // Then the message began a block.
		st.block, st.end, st.listed = st.block+1, 0, false
		end, err = fileSize(blockPath(st.folder, st.block))
	}
	if err == nil && !st.listed {
		err = SyncPaths(blocksFolder(st.folder))
		st.listed = err == nil
	}
	if err != nil {
		return location{}, err
	}
	length := int(end - st.end)
	if length < len(msg.Data) || length > len(msg.Data)+frameOverhead {
		return location{}, fmt.Errorf("stream %s: block %d has changed unexpectedly", st.name, st.block)
	}
	at := location{uint32(st.block), uint32(st.end), uint32(length)} //nolint:gosec // A block has 32 MiB at most.
	st.last, st.end, st.bytes, st.written = st.last+1, end, st.bytes+uint64(at.length), time.Now()
	if at.offset == 0 {
		st.blockStart = st.last
	}
	return at, nil
}

// suspect returns errUnreadable, and has the next start check every message of the stream and mend
// it. Left alone, JetStream would one day cut off the sound messages behind a damaged one.
func (st *stream) suspect() error {
	switch {
	case st.engine.mending.Load():
		return errMending
	case st.replaced.Load():
		return errReplaced
	}
	if err := os.WriteFile(filepath.Join(st.folder, suspectFile), nil, 0o600); err != nil {
		st.engine.logger.Error("cannot mark a stream for checking", "stream", st.name, "error", err)
	}
	return errUnreadable
}

// dropBefore deletes the blocks before the one that begins with a sequence. At any other sequence
// JetStream would rewrite a block.
func (st *stream) dropBefore(ctx context.Context, blockStart uint64) error {
	err := st.engine.do(ctx, st.name, func(ctx context.Context, js jetstream.JetStream) error {
		handle, err := js.Stream(ctx, st.name)
		if err != nil {
			return err
		}
		return handle.Purge(ctx, jetstream.WithPurgeSequence(blockStart))
	})
	if err != nil {
		return err
	}
	return SyncPaths(blocksFolder(st.folder))
}
