package store

import (
	"bytes"
	"os"
	"slices"
	"sync"
	"testing"
)

func TestRoomInTheJournalIsNeitherDamageNorAnInterruptedWrite(t *testing.T) {
	s := open(t, Options{})
	want := slices.Concat(add(t, s, "a", 1, busyBlock), add(t, s, "a", 2, 0), add(t, s, "a", 2, 0))
	options := crash(t, s)
	block, err := os.ReadFile(blockPath(journalFolder(options.Dir), 1))
	check(t, err)
	equal(t, "the block has room", bytes.HasSuffix(block, make([]byte, roomBytes/2)), true)
	for _, s := range []*Store{openCopy(t, options.Dir), open(t, options)} {
		equal(t, "repairs", s.Repairs(), nil)
		holds(t, s, "a", want)
	}
}

func TestRoomHidesNoFlippedBitAndNoTear(t *testing.T) {
	f, room := newFramer(journalName, 1), make([]byte, 1024)
	var frame []byte
	for seq := uint64(1); len(frame) == 0 || frame[len(frame)-1] != 0; seq++ { // the end that looks like room
		frame = f.appendFrame(nil, seq, []byte(journalName), []byte("some records"))
	}
	for bit := range 8 * len(frame) {
		end := slices.Concat(frame, room)
		end[bit/8] ^= 1 << (bit % 8)
		if isTorn(f, withoutRoom(f, end, 0)) {
			t.Errorf("bit %d of byte %d passes for torn", bit%8, bit/8)
		}
	}
	for written := range len(bytes.TrimRight(frame, "\x00")) {
		if !isTorn(f, withoutRoom(f, slices.Concat(frame[:written], room), sector-written)) {
			t.Errorf("a write of %d bytes passes for damage", written)
		}
	}
}

func TestCopyOfAFillingJournalIsSound(t *testing.T) {
	s := open(t, Options{})
	add(t, s, "a", 1, busyBlock)
	var writer sync.WaitGroup
	defer writer.Wait()
	const last = 1500
	writer.Go(func() {
		for after := uint64(1); after < last; after++ {
			if err := s.Append(t.Context(), "a", after, records("a", after, 1, 4000)); err != nil {
				t.Error(err)
			}
		}
	})
	for acknowledged := uint64(0); acknowledged < last && !t.Failed(); {
		acknowledged = head(t, s, "a").Position
		c := openCopy(t, s.options.Dir)
		equal(t, "the copy shows damage", hasDamage(c.Repairs()), false)
		equal(t, "it has what was acknowledged", head(t, c, "a").Position >= acknowledged, true)
	}
}
