package events

import "encoding/binary"

// appendField appends a length, as a varint, and then that many bytes.
func appendField[T ~string | ~[]byte](b []byte, field T) []byte {
	return append(binary.AppendUvarint(b, uint64(len(field))), field...)
}

// fields reads varints and what appendField wrote. After the first fault every read gives zero,
// so that callers check once.
type fields struct {
	rest   []byte
	broken bool
}

// number refuses a padded varint: the chain does not cover the lengths of a record's parts, so each
// must have one spelling.
func (f *fields) number() uint64 {
	if len(f.rest) > 0 && f.rest[0] < 0x80 { // as most are
		n := f.rest[0]
		f.rest = f.rest[1:]
		return uint64(n)
	}
	n, size := binary.Uvarint(f.rest)
	if size <= 0 || size > 1 && f.rest[size-1] == 0 {
		f.fail()
		return 0
	}
	f.rest = f.rest[size:]
	return n
}

// small reads a number that has to fit an int on any platform.
func (f *fields) small() int {
	n := f.number()
	if n > 1<<30 {
		f.fail()
		return 0
	}
	return int(n)
}

func (f *fields) take(n int) []byte {
	if n > len(f.rest) {
		f.fail()
	}
	if f.broken || n == 0 {
		return nil
	}
	taken := f.rest[:n:n]
	f.rest = f.rest[n:]
	return taken
}

func (f *fields) field() []byte { return f.take(f.small()) }

func (f *fields) pseudonym() (s Pseudonym) {
	b := f.field()
	if len(b) != 0 && len(b) != len(s) {
		f.fail()
	}
	copy(s[:], b)
	return s
}

func (f *fields) fail() { f.rest, f.broken = nil, true }

// whole reports whether every read succeeded and nothing is left.
func (f *fields) whole() bool { return !f.broken && len(f.rest) == 0 }
