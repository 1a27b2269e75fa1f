package store

import (
	"os"
	"path/filepath"
	"testing"
)

// FuzzMend checks that whatever a block holds, mending leaves only sound frames in it.
func FuzzMend(f *testing.F) {
	framer := newFramer(archiveName, 1)
	one := framer.appendFrame(nil, 1, []byte("archive.a"), []byte("one"))
	two := framer.appendFrame(one, 2, []byte("archive.b"), []byte("two"))
	f.Add(two)
	f.Add(two[:len(two)-3])
	f.Add(two[5:])
	f.Add(append([]byte{30, 0, 0, 0x80}, make([]byte, 26)...))
	f.Fuzz(func(t *testing.T, block []byte) {
		s := newStore(Options{Dir: t.TempDir()}, nil)
		folder := streamFolder(s.options.Dir, archiveName)
		check(t, os.MkdirAll(blocksFolder(folder), 0o700))
		check(t, os.WriteFile(blockPath(folder, 1), block, 0o600))
		check(t, os.WriteFile(filepath.Join(folder, suspectFile), nil, 0o600))
		_, err := s.mendStreams(t.Context())
		check(t, err)
		mended, err := os.ReadFile(blockPath(folder, 1))
		check(t, err)
		for _, frame := range frames(mended) {
			equal(t, "sound length", framer.soundLength(frame), len(frame))
		}
	})
}
