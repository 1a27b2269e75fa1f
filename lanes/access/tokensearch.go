package access

import (
	"encoding/base64"
	"iter"
	"strconv"
	"strings"

	"github.com/inturn-gateway/inturn/events"
)

const (
	// A shorter token could not be told from an ordinary word, and every call would be refused.
	shortestOwnToken = 8
	// Only words of these lengths are hashed, which keeps the search of a large body cheap.
	shortestToken, longestToken = 12, 512

	// encodingDepth is how many layers of encoding are taken off, as for base64 in a query.
	encodingDepth = 2
	// shortBase64 is the length up to which base64 is looked for after other text, such as a path.
	shortBase64 = 1024
)

// tokenSearch finds tokens that a caller has left in a text by mistake. It cannot stop one who hides
// a token on purpose. The caller's own is found anywhere. Of the others the gateway has only the
// hashes, so each must stand as a word of its own, or be one that inturn made.
type tokenSearch struct {
	own   string
	known map[string]*Identity // by hash
}

const alphanumeric = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"

var (
	wordBytes   = newByteSet(alphanumeric + "_-")
	bearerBytes = newByteSet(alphanumeric + "_-.~+/") // RFC 6750, section 2.1
	base64Bytes = newByteSet(alphanumeric + "_-+/\r\n")

	toStandardBase64 = strings.NewReplacer("-", "+", "_", "/")
)

func (s tokenSearch) in(text string) bool { return s.inEncoded(text, encodingDepth) }

func (s tokenSearch) inEncoded(text string, depth int) bool {
	switch {
	case len(text) < shortestOwnToken:
		return false
	case s.inPlain(text):
		return true
	case depth == 0:
		return false
	}
	if plain := unescape(text); len(plain) < len(text) && s.inEncoded(plain, depth-1) {
		return true
	}
	for start, end := range base64Bytes.runs(text, base64.RawStdEncoding.EncodedLen(shortestOwnToken)) {
		run := toStandardBase64.Replace(text[start:end])
		for skip := 0; skip == 0 || skip < 4 && len(run) <= shortBase64; skip++ {
			decoded, _ := base64.RawStdEncoding.DecodeString(run[skip:]) // what comes before an error will do
			if s.inEncoded(string(decoded), depth-1) {
				return true
			}
		}
	}
	return false
}

func (s tokenSearch) inPlain(text string) bool {
	if s.own != "" && strings.Contains(text, s.own) || s.isKnown(text) {
		return true
	}
	for start, end := range bearerBytes.runs(text, shortestToken) {
		run := text[start:end]
		padded := text[start : len(text)-len(strings.TrimLeft(text[end:], "="))]
		if s.isKnown(run) || len(padded) > len(run) && s.isKnown(padded) {
			return true
		}
		for start, end := range wordBytes.runs(run, shortestToken) {
			if end-start < len(run) && s.isKnown(run[start:end]) {
				return true
			}
		}
		for _, rest, more := strings.Cut(run, madePrefix); more; _, rest, more = strings.Cut(rest, madePrefix) {
			if random := madeLength - len(madePrefix); len(rest) >= random && s.isKnown(madePrefix+rest[:random]) {
				return true
			}
		}
	}
	return false
}

func (s tokenSearch) isKnown(word string) bool {
	return len(word) >= shortestToken && len(word) <= longestToken && s.known[events.HashToken(word)] != nil
}

// unescape undoes percent-encoding and the escapes of JSON, and leaves what is neither as it is.
func unescape(text string) string {
	if !strings.Contains(text, "%") && !strings.Contains(text, `\`) {
		return text
	}
	plain := make([]byte, 0, len(text))
	for len(text) > 0 {
		b, length := text[0], 1
		switch {
		case b == '%':
			b, length = hexEscape(text, len("%"))
		case b != '\\' || len(text) == 1:
		case strings.HasPrefix(text, `\u00`):
			b, length = hexEscape(text, len(`\u00`))
		case text[1] == 'n' || text[1] == 'r' || text[1] == 't':
			b, length = '\n', 2
		default:
			b, length = text[1], 2
		}
		plain, text = append(plain, b), text[length:]
	}
	return string(plain)
}

// hexEscape reads two hex digits after a prefix or, if there are none, one plain byte.
func hexEscape(text string, prefix int) (b byte, length int) {
	if end := prefix + 2; end <= len(text) && hexBytes[text[prefix]] && hexBytes[text[prefix+1]] {
		n, _ := strconv.ParseUint(text[prefix:end], 16, 8)
		return byte(n), end
	}
	return text[0], 1
}

var hexBytes = newByteSet("0123456789ABCDEFabcdef")

type byteSet [256]bool

func newByteSet(members string) *byteSet {
	var set byteSet
	for _, b := range []byte(members) {
		set[b] = true
	}
	return &set
}

// runs yields the bounds of each longest stretch of the set's bytes that has at least a length.
func (set *byteSet) runs(text string, length int) iter.Seq2[int, int] {
	return func(yield func(start, end int) bool) {
		for start := 0; start+length <= len(text); {
			end := start + length // looking back from here passes over most bytes unread
			gap := end - 1
			for gap >= start && set[text[gap]] {
				gap--
			}
			if gap >= start {
				start = gap + 1
				continue
			}
			for end < len(text) && set[text[end]] {
				end++
			}
			if !yield(start, end) {
				return
			}
			start = end + 1
		}
	}
}
