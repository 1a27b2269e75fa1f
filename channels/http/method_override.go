package http

import (
	"bytes"
	"net/url"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/inturn-gateway/inturn/channels"
)

var (
	percentEscape = regexp.MustCompile(`%[[:xdigit:]]{2}`)
	// partHeader matches a header that names a part, with the lines that PHP or Rack would join to
	// it. A multipart parser would not do, since servers accept what it refuses.
	partHeader = regexp.MustCompile(`(?im)content-(?:disposition|id)\s*:.*(?:\n(?:[ \t].*|[^:\r\n]+\r?$))*`)
	unfold     = strings.NewReplacer("\r", "", "\n", "", `\`, "")
)

// checkMethodOverride refuses the field by which Rails, Laravel and others let a POST stand for
// another method. Like those servers, it is not strict about the body's type.
func (c *parsedCall) checkMethodOverride(r *rules) error {
	contentType, untyped := strings.ToLower(c.contentType(r)), c.mediaType(r) == ""
	if hasFormField(c.query, isOverride) ||
		(untyped || strings.Contains(contentType, formType) || strings.Contains(contentType, "multipart/")) && hasFormField(string(c.Body), isOverride) ||
		(untyped || strings.Contains(contentType, "json")) && hasJSONMember(c.Body, isOverride) ||
		strings.Contains(contentType, "multipart/") && hasPart(c.Body, isOverride) {
		return channels.BadRequest("the field _method makes some servers use another method; remove it and send that method")
	}
	return nil
}

func hasFormField(encoded string, is func(name string) bool) bool {
	for pair := range strings.FieldsFuncSeq(encoded, func(r rune) bool { return r == '&' || r == ';' }) {
		if name, _, hasValue := strings.Cut(pair, "="); hasValue && is(unescapeLeniently(name)) {
			return true
		}
	}
	return false
}

func hasJSONMember(body []byte, is func(name string) bool) (found bool) {
	// Without byte order marks and NULs, the names in UTF-16 and UTF-32 read like those in UTF-8.
	text := strings.ReplaceAll(string(bytes.TrimLeft(body, "\x00\ufeff\xfe\xff")), "\x00", "")
	gjson.Parse(text).ForEach(func(name, _ gjson.Result) bool {
		found = is(name.Str)
		return !found
	})
	return found
}

func hasPart(body []byte, is func(name string) bool) bool {
	for _, header := range partHeader.FindAll(body, -1) {
		for name := range strings.FieldsFuncSeq(unfold.Replace(string(header)), func(r rune) bool { return strings.ContainsRune(`:;="'`, r) }) {
			if is(unescapeLeniently(name)) {
				return true
			}
		}
	}
	return false
}

// isOverride reads a name as servers do: PHP ends it at a NUL and turns a dot into an underscore,
// and Rack and Express look through brackets.
func isOverride(name string) bool {
	name = strings.TrimLeft(name, " \t[]")
	if end := strings.IndexAny(name, "\x00 \t[]"); end >= 0 {
		name = name[:end]
	}
	return strings.EqualFold(name, "_method") || strings.EqualFold(name, ".method")
}

// unescapeLeniently leaves a broken escape as it stands, where net/url gives up on the whole text.
func unescapeLeniently(text string) string {
	if plain, err := url.QueryUnescape(text); err == nil {
		return plain
	}
	return percentEscape.ReplaceAllStringFunc(strings.ReplaceAll(text, "+", " "), func(escape string) string {
		char, _ := url.QueryUnescape(escape) // the pattern admits only sound ones
		return char
	})
}
