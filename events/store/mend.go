package store

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
)

// JetStream meets a damaged message in one of two ways. It cuts off the rest of the block without
// a word, or, if the damage is in a sequence number, it counts up to that number until memory runs
// out. So before it starts, the store puts a stand-in in the place of each damaged message.

// suspectFile, in a stream's folder, asks for a check of every message.
const suspectFile = "suspect"

// sector is the least that a disk writes whole.
const sector = 512

// lostData is the data of a stand-in. It does not parse as a record.
const lostData = "lost to damage"

// mendStreams makes every stream fit for JetStream, and returns their catalogs by name.
func (s *Store) mendStreams(ctx context.Context) (map[string]*catalog, error) {
	names, err := listStreams(s.options.Dir)
	if err != nil {
		return nil, err
	}
	catalogs := map[string]*catalog{}
	g, ctx := errgroup.WithContext(ctx)
	g.SetLimit(runtime.GOMAXPROCS(0))
	for _, name := range names {
		m := &mender{store: s, stream: name, folder: streamFolder(s.options.Dir, name), catalog: newCatalog()}
		catalogs[name] = m.catalog
		g.Go(func() error { return m.run(ctx) })
	}
	return catalogs, g.Wait()
}

// mender goes through the blocks of one stream in order.
type mender struct {
	store          *Store
	stream, folder string
	catalog        *catalog
	thorough       bool // it checks every checksum, and not only the layout
	data           []byte
}

func (m *mender) run(ctx context.Context) error {
	blocks, err := listBlocks(m.folder)
	if err != nil || len(blocks) == 0 {
		return err
	}
	last, suspect := blocks[len(blocks)-1], filepath.Join(m.folder, suspectFile)
	m.thorough = m.stream == journalName || exists(suspect)
	var frames []frameInfo
	for _, block := range blocks {
		if frames, err = m.check(block, block == last); err != nil || ctx.Err() != nil {
			return cmp.Or(err, ctx.Err())
		}
	}
	// The last message may have been written and not synced. From now on it counts.
	if unmoved, _ := lastBlock(m.store.journal.folder); unmoved > 0 && len(frames) > 0 {
		if err := rewrite(m.folder, frames[len(frames)-1].location); err != nil {
			return err
		}
	}
	if err := SyncPaths(blockPath(m.folder, last), blocksFolder(m.folder), m.folder); err != nil {
		return err
	}
	return os.RemoveAll(suspect)
}

// rewrite writes a frame over itself. After a failed sync Linux keeps the bytes for readers, but
// no longer means to store them.
func rewrite(folder string, at location) error {
	f, err := os.OpenFile(blockPath(folder, int(at.block)), os.O_RDWR, 0)
	if err != nil {
		return err
	}
	frame := make([]byte, at.length)
	if _, err = f.ReadAt(frame, int64(at.offset)); err == nil {
		_, err = f.WriteAt(frame, int64(at.offset))
	}
	return cmp.Or(err, f.Close())
}

// check mends a block if need be, and catalogs and returns its frames.
func (m *mender) check(block int, isLast bool) ([]frameInfo, error) {
	frames, fits, err := skimBlock(m.folder, block)
	if err == nil && (m.thorough || !fits || !m.countOn(frames)) {
		if err = m.mend(block, isLast); err == nil {
			frames, _, err = skimBlock(m.folder, block)
		}
	}
	m.catalog.addFrames(m.stream, frames)
	return frames, err
}

// countOn reports whether frames are the stream's next messages, and each of some lane.
func (m *mender) countOn(frames []frameInfo) bool {
	seq := m.catalog.lastSeq
	for _, f := range frames {
		seq++
		if _, ok := laneOf(m.stream, f.subject); !ok || f.seq != seq {
			return false
		}
	}
	return true
}

func (m *mender) mend(block int, isLast bool) error {
	path := blockPath(m.folder, block)
	data, err := m.readFile(path)
	if err != nil {
		return err
	}
	f := newFramer(m.stream, block)
	var mended []byte
	last := m.catalog.lastSeq
	kept, end := 0, len(data) // data[kept:offset] is sound and not yet in mended
	for offset := 0; offset < end; {
		if n := f.soundLength(data[offset:]); n > 0 {
			if seq := frameSequence(data[offset:]); seq&markerBits == 0 {
				last = seq
			}
			offset += n
			continue
		}
		next := nextSound(f, data, offset)
		bad := data[offset:next]
		if next == end && m.stream == journalName {
			if bad = withoutRoom(f, bad, offset); len(bad) == 0 {
				end = offset
				break
			}
		}
		if isLast && next == end && isTorn(f, bad) {
			m.store.noteRepair(m.stream, path, fmt.Sprintf("an incomplete last write of %d bytes was cut off", len(bad)), true)
			end = offset
			break
		}
		m.store.noteRepair(m.stream, path, fmt.Sprintf("%d bytes at offset %d are damaged", len(bad), offset), false)
		if last++; last == 1 && next < end {
			last = max(frameSequence(data[next:])&^markerBits, 2) - 1 // A stream may begin anywhere.
		}
		mended = f.appendFrame(append(mended, data[kept:offset]...), last, m.subjectFor(bad), []byte(lostData))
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
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	m.data = slices.Grow(m.data[:0], int(info.Size()))[:info.Size()]
	_, err = io.ReadFull(f, m.data)
	return m.data, err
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
	if len(end) < frameHead {
		return true
	}
	if _, sound := f.open(end); sound {
		return false // Only its length is wrong.
	}
	return frameLength(end) != len(end) || bytes.HasSuffix(end, make([]byte, frameChecksum)) ||
		bytes.Contains(end, make([]byte, sector))
}

// subjectFor keeps a damaged message of the archive with its lane, as far as that can be read.
func (m *mender) subjectFor(bad []byte) []byte {
	subject := frameSubject(bad)
	if _, ok := laneOf(m.stream, string(subject)); ok && m.stream == archiveName {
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
