// Package redact finds secrets in what a target says and replaces them by a marker.
//
// A secret is looked for in several forms: as it is, in UTF-16, in base64 and in hex. Any character
// of a form may be escaped as in a URL, JSON or HTML, and lines may break between characters.
package redact

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"iter"
	"slices"
	"strings"
)

// Marker stands where a secret was.
const Marker = "[redacted]"

const (
	// minLength is the shortest form worth looking for. A shorter one is found in any text.
	minLength = 4
	// longestEscape is the room allowed for one escaped character, such as "&amp;#x2F;".
	longestEscape = 12
)

// Redactor removes a fixed set of secrets. It is safe for concurrent use.
type Redactor struct {
	forms    *[256][]string // by first byte, longest first
	longest  int
	filter   *filter
	patterns []Pattern

	lowered *Redactor // of the same forms in lower case
}

// New returns a redactor of the given secrets.
func New(secrets ...string) *Redactor {
	var all []string
	for _, secret := range secrets {
		if len(secret) >= minLength {
			all = append(all, forms(secret)...)
		}
	}
	r := ofForms(all)
	for i, form := range all {
		all[i] = string(lowerASCII(form))
	}
	r.lowered = ofForms(all)
	return r
}

// lowerASCII keeps every byte in its place, which strings.ToLower does not.
func lowerASCII(text string) []byte {
	lower := []byte(text)
	for i, c := range lower {
		if 'A' <= c && c <= 'Z' {
			lower[i] += 'a' - 'A'
		}
	}
	return lower
}

func ofForms(all []string) *Redactor {
	slices.SortStableFunc(all, func(a, b string) int { return len(b) - len(a) })
	r := &Redactor{forms: new([256][]string), filter: new(filter)}
	for _, form := range all {
		if len(form) >= minLength && !slices.Contains(r.forms[form[0]], form) {
			r.add(form)
		}
	}
	return r
}

func (r *Redactor) add(form string) {
	r.forms[form[0]] = append(r.forms[form[0]], form)
	r.longest = max(r.longest, len(form))
	r.filter.add(form)
}

var dropLineBreaks = strings.NewReplacer("\r", "", "\n", "")

func forms(secret string) []string {
	inHex := hex.EncodeToString([]byte(secret))
	all := []string{
		dropLineBreaks.Replace(secret), inHex, strings.ToUpper(inHex),
		wide(secret, binary.LittleEndian), wide(secret, binary.BigEndian),
	}
	for _, encoding := range []*base64.Encoding{base64.RawStdEncoding, base64.RawURLEncoding} {
		all = append(all, encoding.EncodeToString([]byte(secret)))
		// Inside a longer text the secret starts at any of three offsets of a group. Only the
		// characters that its neighbours have no part in are known.
		for offset := range 3 {
			encoded := encoding.EncodeToString(append(make([]byte, offset), secret...))
			all = append(all, encoded[(offset*8+5)/6:(offset+len(secret))*8/6])
		}
	}
	return all
}

// Empty reports whether there is nothing to look for.
func (r *Redactor) Empty() bool { return r.longest == 0 && len(r.patterns) == 0 }

// Margin is how many bytes past a cut [Redactor.Cut] needs to see a secret that straddles it.
func (r *Redactor) Margin() int {
	if len(r.patterns) > 0 {
		return max(r.longest*longestEscape, longestMatch)
	}
	return r.longest * longestEscape
}

// String returns text without secrets.
func (r *Redactor) String(text string) string {
	if r.Empty() {
		return text
	}
	if clean, found := r.Cut([]byte(text), len(text), false); found {
		return string(clean)
	}
	return text
}

// AnyCase is [Redactor.String] for text whose letter case may have been changed on the way, such
// as a header's name, or an error that quotes the target.
func (r *Redactor) AnyCase(text string) string {
	if r.Empty() {
		return text
	}
	text = r.String(text) // An escaped capital is not lowered with the rest.
	if clean, found := r.lowered.replace([]byte(text), lowerASCII(text), len(text), false); found {
		return string(clean)
	}
	return text
}

// Cut returns the first limit bytes of text without secrets, and whether it found any. If the text
// brokeOff, the first half or more of a secret at its very end counts too. Less does not: whoever
// can make a target echo text could then guess a secret letter by letter.
func (r *Redactor) Cut(text []byte, limit int, brokeOff bool) (clean []byte, found bool) {
	limit = min(limit, len(text))
	if r.Empty() {
		return text[:limit], false
	}
	return r.replace(text, text, limit, brokeOff)
}

// replace hides in text the secrets that it finds at the same places in searched.
func (r *Redactor) replace(text, searched []byte, limit int, brokeOff bool) (clean []byte, found bool) {
	var out bytes.Buffer
	hidden := 0 // where the last secret ended
	for start, end := range r.find(searched, limit, brokeOff) {
		if start >= hidden { // Secrets that overlap share one marker.
			out.Write(text[hidden:start])
			out.WriteString(markerFor(text[start:end]))
		}
		hidden = max(hidden, end)
	}
	if hidden == 0 {
		return text[:limit], false
	}
	out.Write(text[min(hidden, limit):limit])
	return out.Bytes(), true
}

// find yields the start and the end of each secret that starts before limit, in the order of their starts.
func (r *Redactor) find(text []byte, limit int, brokeOff bool) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		matches := r.matches(text, limit)
		yieldMatches := func(before int) bool {
			for ; len(matches) > 0 && matches[0].start < before; matches = matches[1:] {
				if !yield(matches[0].start, matches[0].end) {
					return false
				}
			}
			return true
		}
		for i := r.filter.next(text, 0); i < limit; i = r.filter.next(text, i+1) {
			if size := r.secretAt(text[i:], brokeOff); size > 0 && (!yieldMatches(i) || !yield(i, i+size)) {
				return
			}
		}
		yieldMatches(limit)
	}
}

// secretAt returns the size of the secret at the start of text, or 0.
func (r *Redactor) secretAt(text []byte, brokeOff bool) int {
	longest := 0
	for first := range readings(text) {
		for _, form := range r.forms[first.char[0]] {
			if !strings.HasPrefix(form, first.char) {
				continue
			}
			spare := 0
			if brokeOff {
				spare = len(form) / 2
			}
			if size, ok := spells(text[first.size:], form[len(first.char):], spare, 0); ok {
				longest = max(longest, first.size+size)
			}
		}
	}
	return longest
}
