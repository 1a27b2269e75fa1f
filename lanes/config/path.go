package config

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
	"golang.org/x/text/unicode/norm"
)

// parsePathPattern reads a pattern of net/http's ServeMux that names no host.
func parsePathPattern(text string) (pattern, error) {
	p := pattern{text: text}
	path := strings.TrimSpace(text)
	if fields := strings.Fields(path); len(fields) == 2 && isMethod(fields[0]) {
		p.method, path = fields[0], fields[1]
	}
	if !strings.HasPrefix(path, "/") || strings.ContainsAny(path, " \t") {
		return p, errors.New("is not a pattern; write the method in capitals and a path, as in POST /documents/{id}")
	}
	if strings.ContainsAny(path, "?#") {
		return p, errors.New("holds a query, but only the path is matched; remove it")
	}
	segments := strings.Split(path[1:], "/")
	for i, segment := range segments {
		var err error
		switch last := i == len(segments)-1; {
		case last && segment == "":
			p.rest = true
		case last && segment == "{$}":
			p.slash = true
		case strings.ContainsAny(segment, "{}"):
			err = p.addParam(segment, last)
		case strings.Trim(segment, "*") == "" && segment != "":
			err = errors.New("has a *, which would match only a star; write {name} for a segment or {name...} for the rest")
		default:
			var w word
			w, err = parseSegment(segment, true)
			p.words = append(p.words, w)
		}
		if err != nil {
			return p, err
		}
	}
	return p, nil
}

func isMethod(method string) bool {
	return httpguts.ValidHeaderFieldName(method) && method == strings.ToUpper(method)
}

func isReadMethod(method string) bool { return method == http.MethodGet || method == http.MethodHead }

// requestPath is the path of a call, taken apart.
type requestPath struct {
	words []word
	split []word // if any word holds a slash: the words of a server that splits there too
	slash bool   // it ends in one
	query string // as it is sent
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
	p.words = make([]word, 0, strings.Count(text, "/"))
	for segment := range strings.SplitSeq(text[1:], "/") {
		w, err := parseSegment(segment, encodedSlash)
		if err != nil {
			return p, err
		}
		p.words = append(p.words, w)
	}
	if encodedSlash && slices.ContainsFunc(p.words, func(w word) bool { return strings.Contains(decodeFully(w.text), "/") }) {
		p.split = []word{}
		for _, w := range p.words {
			for piece := range strings.FieldsFuncSeq(decodeFully(w.text), isSlash) {
				p.split = append(p.split, word{text: piece, loose: loosen(piece)})
			}
		}
	}
	return p, nil
}

func isSlash(r rune) bool { return r == '/' }

func parseSegment(segment string, encodedSlash bool) (word, error) {
	text, err := url.PathUnescape(segment)
	if err != nil {
		return word{}, errors.New("has a % without two hex digits; write %25 for a percent sign")
	}
	plain := decodeFully(text)
	switch {
	case !utf8.ValidString(text) || strings.ContainsFunc(plain, unicode.IsControl):
		return word{}, errors.New("escapes a control character or bytes that are not UTF-8; remove them")
	case strings.Contains(plain, `\`):
		return word{}, errors.New("has a backslash, which some servers take for a slash; remove it")
	case strings.Contains(plain, "/") && !encodedSlash:
		return word{}, errors.New("has an escaped slash, which some servers take for a real one; " +
			"remove it, or give the target allow_encoded_slash: true")
	}
	for piece := range strings.SplitSeq(plain, "/") {
		// An escaped slash may have nothing beside it, as in RabbitMQ's virtual host %2F.
		if loosen(piece) == "" && (piece != "" || plain == "") {
			return word{}, fmt.Errorf("has the segment %.40q, which a server may drop or resolve; write the path it stands for", segment)
		}
	}
	return word{text: text, loose: loosen(plain)}, nil
}

// decodeFully reads a segment as a chain of proxies might: unescaped again and again, and with
// look-alike characters made plain.
func decodeFully(text string) string {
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

// loosen drops what some servers ignore in a segment: letter case, ;parameters and padding.
func loosen(segment string) string {
	if i := strings.IndexAny(segment, ";?#"); i > 0 || i == 0 && segment[0] == ';' {
		segment = segment[:i]
	}
	return foldCase(strings.TrimRight(strings.TrimSpace(segment), ". "))
}

// foldCase goes through upper case so that letters with two lower forms, such as σ and ς, meet.
func foldCase(s string) string {
	return strings.Map(func(r rune) rune { return unicode.ToLower(unicode.ToUpper(r)) }, s)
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
