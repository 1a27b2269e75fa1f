package format1

import (
	"bytes"
	"slices"
	"testing"
)

func TestATornLastWriteIsToldFromAFlippedBit(t *testing.T) {
	f := newFramer(journal, 1)
	frame := le.AppendUint16(le.AppendUint64(le.AppendUint64(le.AppendUint32(nil, 1100), 7), 1), uint16(len(journal)))
	frame = append(append(frame, journal...), bytes.Repeat([]byte("x"), 1100-headBytes-len(journal)-checksumBytes)...)
	f.hash.Write(slices.Concat(frame[4:20], frame[headBytes:]))
	frame = f.hash.Sum(frame)
	if _, length := f.frameAt(frame); length != len(frame) {
		t.Fatal("the frame is not sound to begin with")
	}
	room := make([]byte, 2*sector)

	for offset := sector - 8; offset <= sector; offset++ {
		for start := 0; start < len(frame); {
			end := min(len(frame), start+sector-(offset+start)%sector)
			torn := slices.Concat(frame, room)
			if clear(torn[start:end]); !f.isTorn(torn, offset) {
				t.Errorf("at offset %d, a frame whose bytes %d to %d were never written counts as damaged", offset, start, end)
			}
			start = end
		}
	}
	for i := range frame {
		flipped := slices.Concat(frame, room)
		if flipped[i] ^= 1 << (i % 8); f.isTorn(flipped, 100) {
			t.Errorf("a frame with a bit of byte %d flipped counts as torn", i)
		}
	}
}
