package pattern

import (
	"net/url"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// DecodeFully reads text as a chain of proxies might: unescaped again and again, and with
// look-alike characters made plain.
func DecodeFully(text string) string {
	const deepest = 4
	for range deepest {
		again, err := url.PathUnescape(text)
		if err != nil || again == text {
			break
		}
		text = again
	}
	return norm.NFKC.String(text)
}

// FoldCase goes through upper case so that letters with two lower forms, such as σ and ς, meet.
func FoldCase(s string) string {
	return strings.Map(func(r rune) rune { return unicode.ToLower(unicode.ToUpper(r)) }, s)
}
