package archive

import (
	"bufio"
	"io"
	"iter"
	"math"
	"os"
	"slices"

	"github.com/inturn-gateway/inturn/events"
)

// Scan yields the records of the segments that were written from one id to another, unless those
// hold more than limit bytes. It leaves damage for Read to find.
func (a *Archive) Scan(first, last events.ID, limit int) iter.Seq[*events.Record] {
	return func(yield func(*events.Record) bool) {
		numbers, size := a.between(first, last)
		if size > limit {
			return
		}
		buffer := make([]byte, readBytes)
		for _, number := range numbers {
			if !a.yieldSegment(number, buffer, yield) {
				return
			}
		}
	}
}

// between returns the segments from the first that reaches one id to the first that reaches another.
func (a *Archive) between(first, last events.ID) (numbers []int, size int) {
	a.mu.RLock()
	defer a.mu.RUnlock()
	end := math.MaxInt
	for number, s := range a.segments {
		if s.newest.Compare(last) >= 0 {
			end = min(end, number)
		}
	}
	for number, s := range a.segments {
		if number <= end && s.newest.Compare(first) >= 0 {
			numbers, size = append(numbers, number), size+s.size
		}
	}
	slices.Sort(numbers)
	return numbers, size
}

// yieldSegment reads as far as the file is sound, and reports whether the caller wants more.
func (a *Archive) yieldSegment(number int, buffer []byte, yield func(*events.Record) bool) bool {
	a.mu.RLock()
	size := a.segments[number].size
	file, err := os.Open(a.path(number))
	a.mu.RUnlock()
	if err != nil {
		return true
	}
	defer file.Close()
	all := bufio.NewScanner(io.LimitReader(file, int64(size)))
	all.Buffer(buffer, size)
	all.Split(splitFrames)
	var record events.Record // outside the loop, so that it is allocated once
	for all.Scan() {
		f, sound := frameAt(all.Bytes(), 0)
		if !sound {
			break
		}
		for rest := f.payload; f.kind == recordsFrame && len(rest) > 0; rest = rest[len(record.Raw):] {
			if record, err = events.ParseRecord(rest); err != nil {
				break
			} else if !yield(&record) {
				return false
			}
		}
	}
	return true
}

// splitFrames is a bufio.SplitFunc that goes by the frames' lengths.
func splitFrames(data []byte, _ bool) (advance int, raw []byte, _ error) {
	if len(data) >= headBytes {
		if end := headBytes + int(be.Uint32(data[1:])) + checksumBytes; end <= len(data) {
			return end, data[:end], nil
		}
	}
	return 0, nil, nil
}
