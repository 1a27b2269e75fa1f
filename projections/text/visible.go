// Package text writes tickets, events and tables for people. What users wrote stays text in it:
// it cannot move the cursor, turn a line around, hide, or pass for the gateway's own words.
package text

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// Visible returns s on one line, with each control, bidirectional or invisible character, and each
// byte that is not UTF-8, written as an escape such as \n, \x1b or \u202e.
func Visible(s string) string { return escape(s, "") }

// Lines is Visible for text of several lines: it keeps line ends and tabs.
func Lines(s string) string {
	return escape(strings.ReplaceAll(s, "\r\n", "\n"), "\n\t")
}

// JSON respells valid JSON so that it is safe in a terminal. Its value stays the same.
func JSON(value []byte) []byte {
	safe := make([]byte, 0, len(value))
	for _, r := range string(value) {
		if r < 0x7f || !hidden(r) {
			safe = utf8.AppendRune(safe, r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			safe = fmt.Appendf(safe, `\u%04x`, unit)
		}
	}
	return safe
}

const brailleBlank = '\u2800'

// hidden reports whether r acts on a terminal, takes no room, or passes for a plain space.
func hidden(r rune) bool {
	if r < utf8.RuneSelf {
		return r < ' ' || r == 0x7f
	}
	return !unicode.IsPrint(r) || r == brailleBlank ||
		unicode.In(r, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
}

// cutHidden splits s around its first hidden character that is not to be kept, or byte that is
// not UTF-8. If there is none, found is empty.
func cutHidden(s, keep string) (before, found, after string) {
	for i := 0; i < len(s); {
		if ' ' <= s[i] && s[i] <= '~' { // most of any text, and a card may hold megabytes
			i++
			continue
		}
		r, size := utf8.DecodeRuneInString(s[i:])
		if broken := r == utf8.RuneError && size == 1; broken || hidden(r) && !strings.ContainsRune(keep, r) {
			return s[:i], s[i : i+size], s[i+size:]
		}
		i += size
	}
	return s, "", ""
}

func escape(s, keep string) string {
	before, found, after := cutHidden(s, keep)
	if found == "" {
		return s
	}
	var escaped strings.Builder
	for ; found != ""; before, found, after = cutHidden(after, keep) {
		quoted := strconv.QuoteToASCII(found)
		escaped.WriteString(before)
		escaped.WriteString(quoted[1 : len(quoted)-1])
	}
	escaped.WriteString(before)
	return escaped.String()
}

// Count writes a number with its noun: "1 byte", "2 bytes".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return strconv.Itoa(n) + " " + noun + "s"
}
