package archive

import (
	"encoding/binary"
	"hash/crc32"
	"iter"
)

// A frame is a kind, a 32-bit length, that many bytes, and a checksum of all three.
const (
	aboutFrame      = 'A' // opens a segment
	recordsFrame    = 'R' // records of one lane, end to end
	checkpointFrame = 'S' // a signed checkpoint
	erasureFrame    = 'X' // bodies that have yet to be removed
	commitFrame     = 'C' // ends a commit, and gives its sequence
	damaged         = 0   // stands for bytes that are no frame

	headBytes     = 5
	checksumBytes = 4
)

var (
	castagnoli = crc32.MakeTable(crc32.Castagnoli)
	be         = binary.BigEndian
)

type frame struct {
	kind    byte
	offset  int
	raw     []byte
	payload []byte
}

// appendFrame appends a frame whose payload is what fill appends.
func appendFrame(b []byte, kind byte, fill func([]byte) []byte) []byte {
	start := len(b)
	b = fill(append(b, kind, 0, 0, 0, 0))
	be.PutUint32(b[start+1:], uint32(len(b)-start-headBytes)) //nolint:gosec // An append is far smaller.
	return be.AppendUint32(b, crc32.Checksum(b[start:], castagnoli))
}

// frameAt returns the frame that begins at an offset, if a sound one does.
func frameAt(data []byte, offset int) (frame, bool) {
	b := data[offset:]
	if len(b) < headBytes+checksumBytes || b[0] < 'A' || b[0] > 'Z' {
		return frame{}, false
	}
	end := headBytes + int(be.Uint32(b[1:]))
	if end > len(b)-checksumBytes || crc32.Checksum(b[:end], castagnoli) != be.Uint32(b[end:]) {
		return frame{}, false
	}
	return frame{b[0], offset, b[:end+checksumBytes], b[headBytes:end]}, true
}

// frames yields all of data: its frames, and the damaged stretches between them.
func frames(data []byte) iter.Seq[frame] {
	return func(yield func(frame) bool) {
		for offset := 0; offset < len(data); {
			f, sound := frameAt(data, offset)
			if !sound {
				f = frame{kind: damaged, offset: offset, raw: data[offset:nextFrame(data, offset)]}
			}
			if !yield(f) {
				return
			}
			offset += len(f.raw)
		}
	}
}

func nextFrame(data []byte, after int) int {
	for offset := after + 1; offset < len(data); offset++ {
		switch data[offset] {
		case aboutFrame, recordsFrame, checkpointFrame, erasureFrame, commitFrame:
			if _, sound := frameAt(data, offset); sound {
				return offset
			}
		}
	}
	return len(data)
}

// numbers reads a run of varints, and gives zeros once they have run out.
type numbers []byte

func (n *numbers) next() uint64 {
	value, size := binary.Uvarint(*n)
	if size <= 0 {
		size = len(*n)
	}
	*n = (*n)[size:]
	return value
}
