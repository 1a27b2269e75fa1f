package store

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
)

// JetStream meets a damaged message in one of two ways. It cuts off the rest of the block without
// a word, or, if the damage is in a sequence number, it counts up to that number until memory runs
// out. So before it starts, the store puts a stand-in in the place of each damaged message.

// suspectFile, in a stream's folder, asks for a check of every message.
const suspectFile = "suspect"

// lostData is the data of a stand-in. It does not parse as a record.
const lostData = "lost to damage"

// Repair is something wrong with the files that the store found when it opened them.
type Repair struct {
	File    string // relative to the data folder
	Lane    string // if the file is of one lane
	Problem string
	// Interrupted says that it looks like a write that a crash cut short, which was never
	// acknowledged or is still in the journal. Anything else is damage.
	Interrupted bool
}

func (r Repair) String() string { return r.File + ": " + r.Problem }

// Repairs returns what the store has cut off, replaced or passed over in its files. For a copy,
// every stored byte was checked.
func (s *Store) Repairs() []Repair {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.repairs)
}

func (s *Store) noteRepair(stream, path, problem string, interrupted bool) {
	r := Repair{Problem: problem, Interrupted: interrupted}
	r.File, _ = filepath.Rel(s.options.Dir, path) // The path was made from Dir.
	if lane, ok := strings.CutPrefix(stream, lanePrefix); ok {
		r.Lane = lane
	}
	s.options.Logger.Warn("repaired the log's files", "file", r.File, "problem", problem, "interrupted", interrupted)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.repairs = append(s.repairs, r)
}

func (s *Store) mendStreams(ctx context.Context) error {
	names, err := listStreams(s.options.Dir)
	if err != nil {
		return err
	}
	g, ctx := errgroup.WithContext(ctx)
	g.SetLimit(runtime.GOMAXPROCS(0))
	for _, name := range names {
		g.Go(func() error { return s.mendStream(ctx, name) })
	}
	return g.Wait()
}

func (s *Store) mendStream(ctx context.Context, name string) error {
	folder := filepath.Join(streamsFolder(s.options.Dir), name)
	blocks, err := listBlocks(folder)
	if err != nil {
		return err
	}
	suspect := filepath.Join(folder, suspectFile)
	thorough := name == journalName || exists(suspect)
	m := mender{store: s, stream: name, folder: folder}
	for i, block := range blocks {
		if err := ctx.Err(); err != nil {
			return err
		}
		if !thorough {
			if last, ok := skimBlock(blockPath(folder, block), m.last); ok {
				m.last = last
				continue
			}
		}
		if err := m.mend(block, i == len(blocks)-1); err != nil {
			return err
		}
	}
	// A process that died may have written a message and not synced it. From now on it counts.
	if len(blocks) > 0 {
		if err := syncPaths(blockPath(folder, blocks[len(blocks)-1]), blocksFolder(folder), folder); err != nil {
			return err
		}
	}
	return os.RemoveAll(suspect)
}

// mender goes through the blocks of one stream in order.
type mender struct {
	store          *Store
	stream, folder string
	last           uint64 // the sequence of the last message so far
	data           bytes.Buffer
}

func (m *mender) mend(block int, isLast bool) error {
	path := blockPath(m.folder, block)
	data, err := m.readFile(path)
	if err != nil {
		return err
	}
	f := newFramer(m.stream, block)
	var mended []byte
	kept, end := 0, len(data) // data[kept:offset] is sound and not yet in mended
	for offset := 0; offset < end; {
		if n := f.soundLength(data[offset:]); n > 0 {
			if seq := frameSequence(data[offset:]); seq&markerBits == 0 {
				m.last = seq
			}
			offset += n
			continue
		}
		next := nextSound(f, data, offset)
		bad := data[offset:next]
		if isLast && next == end && isTorn(f, bad) {
			m.store.noteRepair(m.stream, path, fmt.Sprintf("an incomplete last write of %d bytes was cut off", len(bad)), true)
			end = offset
			break
		}
		m.store.noteRepair(m.stream, path, fmt.Sprintf("%d bytes at offset %d are damaged", len(bad), offset), false)
		if m.last++; m.last == 1 && next < end && m.stream == journalName {
			m.last = max(frameSequence(data[next:])&^markerBits, 2) - 1 // The journal may begin anywhere.
		}
		mended = f.appendFrame(append(mended, data[kept:offset]...), m.last, m.subjectFor(bad), []byte(lostData))
		kept, offset = next, next
	}
	switch {
	case mended != nil:
		return m.replace(block, data, append(mended, data[kept:end]...))
	case end < len(data):
		return os.Truncate(path, int64(end))
	}
	return nil
}

func (m *mender) readFile(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	m.data.Reset()
	_, err = m.data.ReadFrom(f)
	return m.data.Bytes(), err
}

// nextSound returns the offset of the first sound frame after a bad one, or the end of the data.
func nextSound(f framer, data []byte, bad int) int {
	const plausibleSequences = 1 << 40 // This spares most checksums.
	for offset := bad + 1; offset+frameHead < len(data); offset++ {
		rest := data[offset:]
		if frameSequence(rest)&^markerBits < plausibleSequences && f.soundLength(rest) > 0 {
			return offset
		}
	}
	return len(data)
}

// isTorn reports whether the bad end of a stream is what a crash leaves: the start of a frame, or
// a frame with sectors that were never written. A frame with a flipped bit is neither.
func isTorn(f framer, end []byte) bool {
	const sector = 512
	if len(end) < frameHead {
		return true
	}
	if f.isSound(end) {
		return false // Only its length is wrong.
	}
	return frameLength(end) != len(end) || bytes.HasSuffix(end, make([]byte, frameChecksum)) ||
		bytes.Contains(end, make([]byte, sector))
}

// subjectFor keeps a damaged message of the archive with its lane, as far as that can be read.
func (m *mender) subjectFor(bad []byte) []byte {
	if subject := frameSubject(bad); m.stream == archiveName && appendLaneOf(nil, string(subject)) != nil {
		return subject
	}
	return []byte(m.stream)
}

// replace puts a mended block in place, and keeps the damaged one as evidence.
func (m *mender) replace(block int, damaged, mended []byte) error {
	evidence := filepath.Join(m.store.options.Dir, damagedFolder)
	if err := os.MkdirAll(evidence, 0o700); err != nil {
		return err
	}
	name := fmt.Sprintf("%s.%d.%s", m.stream, block, time.Now().UTC().Format("20060102T150405.000Z"))
	if err := writeFile(filepath.Join(evidence, name), damaged); err != nil {
		return err
	}
	if err := os.RemoveAll(indexPath(m.folder)); err != nil {
		return err
	}
	return writeFile(blockPath(m.folder, block), mended)
}
