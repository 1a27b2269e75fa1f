package store

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/minio/highwayhash"

	"github.com/inturn-gateway/inturn/events"
)

// A block file of JetStream is a run of frames, each a message:
//
//	length (4) sequence (8) time (8) subject length (2) subject [header length (4) headers] data checksum (8)
//
// catalog.go and mend.go say why the store reads them itself.
const (
	frameHead     = 22
	frameChecksum = 8
	frameOverhead = 160 + maxLaneName // the most that a frame of the store holds beside its data
	hasHeadersBit = 1 << 31
	// The top bits of a sequence mark a frame that holds no message.
	markerBits = 3 << 62
)

var le = binary.LittleEndian

func streamFolder(dir, name string) string { return filepath.Join(streamsFolder(dir), name) }
func blocksFolder(stream string) string    { return filepath.Join(stream, "msgs") }
func indexPath(stream string) string       { return filepath.Join(stream, "msgs", "index.db") }

func blockPath(stream string, block int) string {
	return filepath.Join(stream, "msgs", strconv.Itoa(block)+".blk")
}

// listBlocks returns the numbers of the block files in a stream's folder, in order.
func listBlocks(stream string) ([]int, error) {
	entries, err := os.ReadDir(blocksFolder(stream))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var blocks []int
	for _, entry := range entries {
		if digits, ok := strings.CutSuffix(entry.Name(), ".blk"); ok {
			if n, err := strconv.Atoi(digits); err == nil {
				blocks = append(blocks, n)
			}
		}
	}
	slices.Sort(blocks)
	return blocks, err
}

// lastBlock returns the number of the last block file in a stream's folder, or 0.
func lastBlock(stream string) (int, error) {
	blocks, err := listBlocks(stream)
	if len(blocks) == 0 {
		return 0, err
	}
	return blocks[len(blocks)-1], err
}

// removeBlocks deletes block files of a stream while JetStream is stopped.
func removeBlocks(stream string, blocks []int) error {
	if err := os.RemoveAll(indexPath(stream)); err != nil {
		return err
	}
	for _, block := range blocks {
		if err := os.Remove(blockPath(stream, block)); err != nil {
			return err
		}
	}
	return SyncPaths(blocksFolder(stream))
}

func frameLength(b []byte) int      { return int(le.Uint32(b) &^ hasHeadersBit) }
func frameSequence(b []byte) uint64 { return le.Uint64(b[4:]) }

// frameSubject returns the subject of the frame that b begins with, or nil if b is too short.
func frameSubject(b []byte) []byte {
	if len(b) < frameHead || len(b) < frameHead+int(le.Uint16(b[20:]))+frameChecksum {
		return nil
	}
	return b[frameHead : frameHead+int(le.Uint16(b[20:]))]
}

// frameInfo is what the start of a frame says. No checksum vouches for it.
type frameInfo struct {
	location
	seq     uint64
	subject string
	lastID  events.ID
}

// skimBlock reads only the starts of a block's frames, and reports whether they fill the file exactly.
func skimBlock(folder string, block int) (frames []frameInfo, fits bool, err error) {
	f, err := os.Open(blockPath(folder, block))
	if err != nil {
		return nil, false, err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return nil, false, err
	}
	buffer, offset := make([]byte, frameOverhead), int64(0)
	for offset < info.Size() {
		n, err := f.ReadAt(buffer, offset)
		if err != nil && !errors.Is(err, io.EOF) {
			return nil, false, err
		}
		if n < frameHead {
			break
		}
		start := buffer[:min(n, frameLength(buffer))]
		subject := frameSubject(start)
		if subject == nil {
			break
		}
		at := location{uint32(block), uint32(offset), uint32(frameLength(start))} //nolint:gosec // A block has 32 MiB at most.
		frames = append(frames, frameInfo{at, frameSequence(start), string(subject), findLastID(start)})
		offset += int64(at.length)
	}
	return frames, offset == info.Size(), nil
}

// framer checks and makes the frames of one block.
type framer struct{ hash hash.Hash64 }

func newFramer(stream string, block int) framer {
	key := sha256.Sum256(fmt.Appendf(nil, "%s-%d", stream, block))
	h, _ := highwayhash.New64(key[:]) // It refuses only a key of another size.
	return framer{h}
}

func (f framer) checksum(head, subject, rest []byte) []byte {
	f.hash.Reset()
	f.hash.Write(head[4:20])
	f.hash.Write(subject)
	f.hash.Write(rest)
	return f.hash.Sum(nil)
}

// soundLength returns the length of the frame that b begins with, or 0 if there is no sound one.
func (f framer) soundLength(b []byte) int {
	if len(b) < frameHead || frameLength(b) > len(b) {
		return 0
	}
	if _, sound := f.open(b[:frameLength(b)]); !sound {
		return 0
	}
	return frameLength(b)
}

// open returns a frame's data, if it is one whole and sound frame, whatever it says its length is.
func (f framer) open(frame []byte) (data []byte, sound bool) {
	subject := frameSubject(frame)
	if subject == nil {
		return nil, false
	}
	end, headers := len(frame)-frameChecksum, 0
	rest := frame[frameHead+len(subject) : end]
	if le.Uint32(frame)&hasHeadersBit != 0 {
		if len(rest) < 4 {
			return nil, false
		}
		// The checksum leaves out the length of the headers.
		if headers, rest = int(le.Uint32(rest)), rest[4:]; headers < 4 || bytes.Index(rest, []byte("\r\n\r\n")) != headers-4 {
			return nil, false
		}
	}
	return rest[headers:], bytes.Equal(f.checksum(frame, subject, rest), frame[end:])
}

// all yields the sequence and the data of each message of a block that has been mended.
func (f framer) all(block []byte) iter.Seq2[uint64, []byte] {
	return func(yield func(uint64, []byte) bool) {
		for rest := block; len(rest) > 0; rest = rest[frameLength(rest):] {
			data, _ := f.open(rest[:frameLength(rest)])
			if seq := frameSequence(rest); seq&markerBits == 0 && !yield(seq, data) {
				return
			}
		}
	}
}

//nolint:gosec // A frame has 32 MiB at most.
func (f framer) appendFrame(b []byte, seq uint64, subject, data []byte) []byte {
	start := len(b)
	b = slices.Grow(b, frameHead+len(subject)+len(data)+frameChecksum)
	b = le.AppendUint32(b, uint32(frameHead+len(subject)+len(data)+frameChecksum))
	b = le.AppendUint16(le.AppendUint64(le.AppendUint64(b, seq), 1), uint16(len(subject)))
	return append(append(append(b, subject...), data...), f.checksum(b[start:], subject, data)...)
}
