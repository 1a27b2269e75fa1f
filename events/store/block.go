package store

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"hash"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/minio/highwayhash"
)

// A block file of JetStream is a run of frames, each a message:
//
//	length (4) sequence (8) time (8) subject length (2) subject [header length (4) headers] data checksum (8)
//
// The store reads them only to look for damage before JetStream does. See mend.go for why.
const (
	frameHead     = 22
	frameChecksum = 8
	hasHeadersBit = 1 << 31
	// The top bits of a sequence mark a frame that holds no message.
	markerBits = 3 << 62
)

var le = binary.LittleEndian

func blocksFolder(stream string) string { return filepath.Join(stream, "msgs") }
func indexPath(stream string) string    { return filepath.Join(stream, "msgs", "index.db") }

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

func frameLength(b []byte) int      { return int(le.Uint32(b) &^ hasHeadersBit) }
func frameSequence(b []byte) uint64 { return le.Uint64(b[4:]) }

// frameSubject returns the subject of the frame that b begins with, or nil if b is too short.
func frameSubject(b []byte) []byte {
	if len(b) < frameHead || len(b) < frameHead+int(le.Uint16(b[20:]))+frameChecksum {
		return nil
	}
	return b[frameHead : frameHead+int(le.Uint16(b[20:]))]
}

// skimBlock reads only the heads of a block's frames. It returns the last sequence if they fill
// the file exactly and count on from after.
func skimBlock(path string, after uint64) (last uint64, ok bool) {
	f, err := os.Open(path)
	if err != nil {
		return 0, false
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return 0, false
	}
	var head [frameHead]byte
	offset := int64(0)
	for ; offset < info.Size(); offset += int64(frameLength(head[:])) {
		after++
		if _, err := f.ReadAt(head[:], offset); err != nil || frameSequence(head[:]) != after ||
			frameLength(head[:]) < frameHead+int(le.Uint16(head[20:]))+frameChecksum {
			return 0, false
		}
	}
	return after, offset == info.Size()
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
	if len(b) < frameHead || frameLength(b) > len(b) || !f.isSound(b[:frameLength(b)]) {
		return 0
	}
	return frameLength(b)
}

// isSound reports whether frame is one whole frame, whatever it says its length is.
func (f framer) isSound(frame []byte) bool {
	subject := frameSubject(frame)
	if subject == nil {
		return false
	}
	end := len(frame) - frameChecksum
	rest := frame[frameHead+len(subject) : end]
	if le.Uint32(frame)&hasHeadersBit != 0 {
		// The checksum leaves out the length of the headers.
		if len(rest) < 4 || bytes.Index(rest[4:], []byte("\r\n\r\n"))+4 != int(le.Uint32(rest)) {
			return false
		}
		rest = rest[4:]
	}
	return bytes.Equal(f.checksum(frame, subject, rest), frame[end:])
}

//nolint:gosec // The subject and the data are short.
func (f framer) appendFrame(b []byte, seq uint64, subject, data []byte) []byte {
	start := len(b)
	b = le.AppendUint32(b, uint32(frameHead+len(subject)+len(data)+frameChecksum))
	b = le.AppendUint16(le.AppendUint64(le.AppendUint64(b, seq), 1), uint16(len(subject)))
	return append(append(append(b, subject...), data...), f.checksum(b[start:], subject, data)...)
}
