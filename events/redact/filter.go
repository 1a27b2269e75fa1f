package redact

import (
	"cmp"
	"encoding/binary"
)

const (
	hexDigits = "0123456789abcdefABCDEF"
	letters   = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
	// pairsAtOnce is how far the filter looks at pairs before it tries to skip again.
	pairsAtOnce = 1024
	// longestRun bounds what it reads to learn that it cannot skip.
	longestRun = 64
)

// filter finds the few places in a text where a form may start, which spares the rest any further look.
type filter struct {
	shortest int             // no form is shorter, and so no spelling of one
	alphabet [256]byte       // 1 for each byte that a spelling can hold
	starts   [256 * 256]byte // 1 for each pair of bytes that can begin one
}

func (f *filter) add(form string) {
	f.shortest = min(cmp.Or(f.shortest, longestRun), len(form))
	for _, c := range []byte(form + ambiguous + hexDigits + letters + "#;") {
		f.alphabet[c] = 1
	}
	f.addStarts(form[0], form[1:2]+ambiguous)
	f.addStarts('&', "#"+letters)
	f.addStarts('%', hexDigits)
	f.addStarts('\\', `"'\/bfnrtux`)
	for next := 0; next < 256 && form[0] == ' '; next++ {
		f.starts[pair('+', byte(next))] = 1
	}
}

func (f *filter) addStarts(first byte, seconds string) {
	for _, second := range []byte(seconds) {
		f.starts[pair(first, second)] = 1
	}
}

func pair(first, second byte) uint16 { return uint16(first) | uint16(second)<<8 }

func (f *filter) canStart(first, second byte) bool { return f.starts[pair(first, second)] != 0 }

// next returns the first place from i on where a form may start, or the length of text.
func (f *filter) next(text []byte, i int) int {
	for f.shortest > 0 && i+1 < len(text) {
		i += f.skip(text[i:])
		part := text[i:min(i+pairsAtOnce, len(text))]
		if at := f.nextPair(part); at < len(part) {
			return i + at
		}
		i += len(part) - 1
	}
	return len(text)
}

// skip returns how much of the start of text has no run of the alphabet that a spelling would fit
// in. Of binary data it reads only a few bytes in each such length. It leaves the end of the text,
// where a spelling may have broken off.
func (f *filter) skip(text []byte) (i int) {
	a, n := &f.alphabet, f.shortest
	for i+n+longestEscape <= len(text) {
		last := binary.LittleEndian.Uint32(text[i+n-minLength:])
		if a[last&0xff]&a[last>>8&0xff]&a[last>>16&0xff]&a[last>>24] == 0 {
			i += n - minLength + 1
			continue
		}
		run := i + n - minLength
		for run > i && a[text[run-1]] != 0 {
			run--
		}
		if run == i {
			break
		}
		i = run
	}
	return i
}

// nextPair returns the place of the first pair of bytes that can begin a form, or the length of text.
func (f *filter) nextPair(text []byte) int {
	i, s := 0, &f.starts
	for ; i+9 <= len(text); i += 8 { // eight pairs for one branch
		even, odd := binary.LittleEndian.Uint64(text[i:]), binary.LittleEndian.Uint64(text[i+1:])
		if s[even&0xffff]|s[even>>16&0xffff]|s[even>>32&0xffff]|s[even>>48]|
			s[odd&0xffff]|s[odd>>16&0xffff]|s[odd>>32&0xffff]|s[odd>>48] != 0 {
			break
		}
	}
	for ; i+1 < len(text); i++ {
		if f.canStart(text[i], text[i+1]) {
			return i
		}
	}
	return len(text)
}
