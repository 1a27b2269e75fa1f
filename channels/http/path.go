package http

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/http/httpguts"

	"github.com/inturn-gateway/inturn/channels/pattern"
)

func isMethod(method string) bool {
	return httpguts.ValidHeaderFieldName(method) && method == strings.ToUpper(method)
}

func isReadMethod(method string) bool { return method == http.MethodGet || method == http.MethodHead }

// requestPath is the path of a call, taken apart.
type requestPath struct {
	words []pattern.Word
	split []pattern.Word // if any word holds a slash: the words of a server that splits there too
	slash bool           // it ends in one
	query string         // as it is sent
}

func namesNoPath(text string) bool { return text == "" || text[0] == '?' }

// parsePath refuses a path that a target or a proxy could resolve to another.
func parsePath(text string, encodedSlash bool) (requestPath, error) {
	var p requestPath
	if namesNoPath(text) { // to a pattern, the target's URL itself is /
		text = "/" + text
	}
	if !strings.HasPrefix(text, "/") {
		return p, errors.New("does not start with a slash; give only what follows the target's URL, as in /documents/7")
	}
	if strings.Contains(text, "#") {
		return p, errors.New("has a #, which is never sent; remove it or write %23")
	}
	if strings.ContainsFunc(text, unicode.IsControl) {
		return p, errors.New("has a control character; remove it")
	}
	text, p.query, _ = strings.Cut(text, "?")
	if text, p.slash = strings.CutSuffix(text, "/"); text == "" {
		return p, nil
	}
	p.words = make([]pattern.Word, 0, strings.Count(text, "/"))
	for segment := range strings.SplitSeq(text[1:], "/") {
		w, err := parseSegment(segment, encodedSlash)
		if err != nil {
			return p, err
		}
		p.words = append(p.words, w)
	}
	if encodedSlash && slices.ContainsFunc(p.words, func(w pattern.Word) bool { return strings.Contains(pattern.DecodeFully(w.Text), "/") }) {
		p.split = []pattern.Word{}
		for _, w := range p.words {
			for piece := range strings.FieldsFuncSeq(pattern.DecodeFully(w.Text), isSlash) {
				p.split = append(p.split, pattern.Word{Text: piece, Loose: loosen(piece)})
			}
		}
	}
	return p, nil
}

func isSlash(r rune) bool { return r == '/' }

func parseSegment(segment string, encodedSlash bool) (pattern.Word, error) {
	text, err := url.PathUnescape(segment)
	if err != nil {
		return pattern.Word{}, errors.New("has a % without two hex digits; write %25 for a percent sign")
	}
	plain := pattern.DecodeFully(text)
	switch {
	case !utf8.ValidString(text) || strings.ContainsFunc(plain, unicode.IsControl):
		return pattern.Word{}, errors.New("escapes a control character or bytes that are not UTF-8; remove them")
	case strings.Contains(plain, `\`):
		return pattern.Word{}, errors.New("has a backslash, which some servers take for a slash; remove it")
	case strings.Contains(plain, "/") && !encodedSlash:
		return pattern.Word{}, errors.New("has an escaped slash, which some servers take for a real one; " +
			"remove it, or give the target allow_encoded_slash: true")
	}
	for piece := range strings.SplitSeq(plain, "/") {
		// An escaped slash may have nothing beside it, as in RabbitMQ's virtual host %2F.
		if loosen(piece) == "" && (piece != "" || plain == "") {
			return pattern.Word{}, fmt.Errorf("has the segment %.40q, which a server may drop or resolve; write the path it stands for", segment)
		}
	}
	return pattern.Word{Text: text, Loose: loosen(plain)}, nil
}

// loosen drops what some servers ignore in a segment: letter case, ;parameters and padding.
func loosen(segment string) string {
	if i := strings.IndexAny(segment, ";?#"); i > 0 || i == 0 && segment[0] == ';' {
		segment = segment[:i]
	}
	return pattern.FoldCase(strings.TrimRight(strings.TrimSpace(segment), ". "))
}

// escapePath escapes only what a request line cannot carry, so that net/http sends the rest as it is.
func escapePath(text string) string {
	var escaped []byte
	unsafe := " \"<>^`{|}"
	for i := range len(text) {
		c := text[i]
		switch {
		case c == '?':
			unsafe = " "
		case c >= utf8.RuneSelf || strings.IndexByte(unsafe, c) >= 0:
			if escaped == nil {
				escaped = []byte(text[:i])
			}
			escaped = fmt.Appendf(escaped, "%%%02X", c)
			continue
		}
		if escaped != nil {
			escaped = append(escaped, c)
		}
	}
	if escaped == nil {
		return text
	}
	return string(escaped)
}
