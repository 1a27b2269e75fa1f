package treefile

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

// runSize is the size of an item of the free list: a run's class, and its first page.
const runSize = 1 + 4

// space hands out runs of pages. A run of class c has 2^c pages, so that any free one of a class
// will do and none has to be split or joined.
type space struct {
	end  uint32       // the first page that was never used
	free [32][]uint32 // by class, the first pages of runs
	list pointer      // where free is stored

	released []pointer // by the transaction under way; free only once it is committed
}

func classOf(size int) int { return bits.Len(uint(max(size-1, 0) / pageSize)) } //nolint:gosec // It is not negative.

func (s *space) clone() space {
	c := *s
	for class := range c.free {
		c.free[class] = slices.Clip(c.free[class])
	}
	return c
}

// take returns the first page of a run that holds size bytes.
func (s *space) take(size int) (page uint32) {
	class := classOf(size)
	if runs := s.free[class]; len(runs) > 0 {
		page, s.free[class] = runs[0], runs[1:]
		return page
	}
	page, s.end = s.end, s.end+1<<class
	return page
}

func (s *space) release(p pointer) {
	if p != (pointer{}) {
		s.released = append(s.released, p)
	}
}

// settle ends a transaction. It returns the new free list, and the page at which to write it.
func (s *space) settle() (page uint32, list []byte) {
	s.release(s.list)
	count := len(s.released)
	for _, runs := range s.free {
		count += len(runs)
	}
	size := count * runSize
	page = s.take(size)
	for _, p := range s.released {
		class := classOf(int(p.size))
		s.free[class] = append(s.free[class], p.page)
	}
	s.released, list = nil, make([]byte, 0, size)
	for class, runs := range s.free {
		for _, first := range runs {
			list = binary.BigEndian.AppendUint32(append(list, byte(class)), first)
		}
	}
	return page, list[:size] // if the list took a free run itself, zeros keep it in that run's class
}

func (s *space) decode(list []byte) {
	for run := range slices.Chunk(list, runSize) {
		if first := binary.BigEndian.Uint32(run[1:]); first != 0 {
			s.free[run[0]] = append(s.free[run[0]], first)
		}
	}
}
