package archive

import (
	"bytes"
	"testing"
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
