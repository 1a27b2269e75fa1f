package format1

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"hash"

	"github.com/minio/highwayhash"
)

// A block is a run of frames, each a message, with numbers little-endian:
//
//	length (4) sequence (8) time (8) subject length (2) subject [header length (4) headers] data checksum (8)
const (
	headBytes     = 22
	checksumBytes = 8
	hasHeadersBit = 1 << 31
	// The top bits of a sequence mark a frame that holds no message.
	markerBits = 3 << 62
	// sector is the least that a disk writes whole.
	sector = 512
	// lostData is what the first release put in the place of a damaged message.
	lostData = "lost to damage"
)

var le = binary.LittleEndian

func frameLength(b []byte) int { return int(le.Uint32(b) &^ hasHeadersBit) }

func isZero(b []byte) bool { return len(bytes.TrimRight(b, "\x00")) == 0 }

// framer checks the frames of one block.
type framer struct{ hash hash.Hash64 }

func newFramer(stream string, block int) framer {
	key := sha256.Sum256(fmt.Appendf(nil, "%s-%d", stream, block))
	h, _ := highwayhash.New64(key[:]) // It refuses only a key of another size.
	return framer{h}
}

// frameAt returns the data and the length of the frame that b begins with, or 0 if it is not sound.
func (f framer) frameAt(b []byte) (data []byte, length int) {
	if len(b) < headBytes || frameLength(b) > len(b) {
		return nil, 0
	}
	if data, sound := f.open(b[:frameLength(b)]); sound {
		return data, frameLength(b)
	}
	return nil, 0
}

// open returns a frame's data, if it is one whole and sound frame, whatever it says its length is.
func (f framer) open(frame []byte) (data []byte, sound bool) {
	if len(frame) < headBytes || len(frame) < headBytes+int(le.Uint16(frame[20:]))+checksumBytes {
		return nil, false
	}
	subjectEnd, end, headers := headBytes+int(le.Uint16(frame[20:])), len(frame)-checksumBytes, 0
	rest := frame[subjectEnd:end]
	if le.Uint32(frame)&hasHeadersBit != 0 {
		if len(rest) < 4 {
			return nil, false
		}
		// The checksum leaves out the length of the headers.
		if headers, rest = int(le.Uint32(rest)), rest[4:]; headers < 4 || bytes.Index(rest, []byte("\r\n\r\n")) != headers-4 {
			return nil, false
		}
	}
	f.hash.Reset()
	f.hash.Write(frame[4:20])
	f.hash.Write(frame[headBytes:subjectEnd])
	f.hash.Write(rest)
	return rest[headers:], bytes.Equal(f.hash.Sum(nil), frame[end:])
}

// nextFrame returns the offset of the first sound frame after a bad one, or the end of the data.
func (f framer) nextFrame(data []byte, bad int) int {
	const plausibleSequences = 1 << 40 // This spares most checksums.
	for offset := bad + 1; offset+headBytes < len(data); offset++ {
		if le.Uint64(data[offset+4:])&^markerBits < plausibleSequences {
			if _, length := f.frameAt(data[offset:]); length > 0 {
				return offset
			}
		}
	}
	return len(data)
}

// isTorn reports whether the bad end of a block, at an offset, is what a crash leaves: the start of
// a frame, or a frame with sectors that were never written. A frame with a flipped bit is neither.
func (f framer) isTorn(end []byte, offset int) bool {
	if isZero(end[:min(len(end), sector-offset%sector)]) { // That sector may have held only the length.
		return true
	}
	written := len(bytes.TrimRight(end, "\x00"))
	for n := written; n < written+checksumBytes && n <= len(end); n++ {
		if _, sound := f.open(end[:n]); sound {
			return false // Only its length is wrong.
		}
	}
	if written < headBytes || frameLength(end) > len(end) {
		return true
	}
	end = end[:max(written, frameLength(end))]
	for n := sector - offset%sector; len(end) > 0; n = sector {
		if n = min(n, len(end)); isZero(end[:n]) {
			return true
		}
		end = end[n:]
	}
	return false
}
