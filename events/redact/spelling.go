package redact

import (
	"bytes"
	"encoding/hex"
	"html"
	"iter"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

const (
	// ambiguous lists the bytes that may stand for something other than themselves.
	ambiguous = "%\\&+\r\n"
	// maxNesting bounds the escapes read in a row, as in JSON that is quoted in JSON.
	maxNesting = 4
	// maxBreaks bounds the line-break characters between two characters of a secret.
	maxBreaks = 2
)

// spells reports whether text starts with some spelling of form, and its size. The text may end
// while up to spare bytes of form are missing. breaks counts the line breaks just passed.
func spells(text []byte, form string, spare, breaks int) (size int, ok bool) {
	for size < len(text) && form != "" && strings.IndexByte(ambiguous, text[size]) < 0 {
		if text[size] != form[0] {
			return 0, false
		}
		size, form, breaks = size+1, form[1:], 0
	}
	if form == "" || size == len(text) {
		return size, len(form) <= spare
	}
	for next := range readings(text[size:]) {
		var tail int
		if rest, matched := strings.CutPrefix(form, next.char); matched {
			tail, ok = spells(text[size+next.size:], rest, spare, 0)
		} else if (next.char == "\n" || next.char == "\r") && breaks < maxBreaks {
			tail, ok = spells(text[size+next.size:], form, spare, breaks+1)
		}
		if ok {
			return size + next.size + tail, true
		}
	}
	// The text may have broken off inside an escape.
	return len(text), len(form) <= spare && len(text)-size < longestEscape
}

// reading is one way to understand the start of a text: size bytes that stand for char.
type reading struct {
	char string
	size int
}

// readings yields the first byte of text as itself, then as the start of an escape, then, if that
// gave the start of another escape, as that one too.
func readings(text []byte) iter.Seq[reading] {
	return func(yield func(reading) bool) {
		r := reading{char: string(text[:1]), size: 1}
		for range maxNesting {
			if !yield(r) {
				return
			}
			char, size := unescape(r.char, text[r.size:])
			if char == "" {
				return
			}
			r = reading{char: char, size: r.size + size}
		}
	}
}

// unescape reads the escape that begins with lead and goes on in rest. It returns the character
// and how much of rest it took, or "" if there is no such escape.
func unescape(lead string, rest []byte) (char string, size int) {
	switch lead {
	case "+":
		return " ", 0
	case "%":
		return hexByte(rest), 2
	case `\`:
		return backslashed(rest)
	case "&":
		return entity(rest)
	}
	return "", 0
}

func hexByte(text []byte) string {
	var b [1]byte
	if len(text) < 2 {
		return ""
	}
	if _, err := hex.Decode(b[:], text[:2]); err != nil {
		return ""
	}
	return string(b[:])
}

func backslashed(rest []byte) (char string, size int) {
	const letters, meanings = `"'\/bfnrt`, "\"'\\/\b\f\n\r\t"
	if len(rest) == 0 {
		return "", 0
	}
	if i := strings.IndexByte(letters, rest[0]); i >= 0 {
		return meanings[i : i+1], 1
	}
	if rest[0] == 'x' {
		return hexByte(rest[1:]), 3
	}
	r, ok := codeUnit(rest)
	if !ok {
		return "", 0
	}
	if low, escaped := bytes.CutPrefix(rest[5:], []byte(`\`)); escaped && utf16.IsSurrogate(r) {
		second, _ := codeUnit(low)
		if whole := utf16.DecodeRune(r, second); whole != utf8.RuneError {
			return string(whole), 11
		}
	}
	return string(r), 5
}

// codeUnit reads "uXXXX".
func codeUnit(text []byte) (rune, bool) {
	var b [2]byte
	if len(text) < 5 || text[0] != 'u' {
		return 0, false
	}
	_, err := hex.Decode(b[:], text[1:5])
	return rune(b[0])<<8 | rune(b[1]), err == nil
}

func entity(rest []byte) (char string, size int) {
	size = bytes.IndexByte(rest[:min(len(rest), longestEscape)], ';') + 1
	if size == 0 {
		return "", 0
	}
	char = html.UnescapeString("&" + string(rest[:size]))
	if utf8.RuneCountInString(char) != 1 {
		return "", 0
	}
	return char, size
}
