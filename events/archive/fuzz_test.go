package archive

import (
	"bytes"
	"slices"
	"testing"

	"github.com/inturn-gateway/inturn/events"
)

// A frame with a sound checksum may hold anything. A commit that is read from it can be written and read again.
func FuzzParseCommit(f *testing.F) {
	f.Add(byte(checkpointFrame), []byte("signer\nnote\n"))
	f.Add(byte(erasureFrame), []byte("lane\n\x01\x02\xff"))
	f.Add(byte(recordsFrame), []byte{0xff, 0xff, 0xff, 0xff, 0x03})
	f.Fuzz(func(t *testing.T, kind byte, payload []byte) {
		data := appendFrame(nil, kind, func(b []byte) []byte { return append(b, payload...) })
		commit, err := ParseCommit((&Commit{Sequence: 1}).AppendTo(data))
		if err != nil {
			return
		}
		written := commit.AppendTo(nil)
		if again, err := ParseCommit(written); err != nil || !bytes.Equal(again.AppendTo(nil), written) {
			t.Errorf("%+v is read back as %+v (%v)", commit, again, err)
		}
	})
}

// Whatever lies between two commits, a scan accounts for every byte, and finds the commit before it.
func FuzzScan(f *testing.F) {
	f.Add([]byte("R\x00\x00\x00\x02no frame"))
	f.Add((&Commit{Sequence: 2, Checkpoint: Checkpoint{[]byte("note"), "signer"}}).AppendTo(nil))
	f.Fuzz(func(t *testing.T, between []byte) {
		header := encodeHeader(events.ID{1}, Checkpoint{}, 1)
		data := (&Commit{Sequence: 3}).AppendTo(slices.Concat(header, between))
		var seen []byte
		for frame := range frames(data) {
			seen = append(seen, frame.raw...)
		}
		if !bytes.Equal(seen, data) {
			t.Fatalf("the frames are %q", seen)
		}
		if c, err := scan(1, data, 0); err == nil && (c.soundBytes < len(header) || c.isSound() != (c.damage == nil)) {
			t.Errorf("%d of %d bytes are sound, with the damage %v", c.soundBytes, c.size, c.damage)
		}
	})
}
