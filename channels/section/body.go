package section

import (
	"mime"
	"strings"
	"unicode/utf8"
)

// Body describes bytes of a media type, which may be empty. A body that does not decode completely
// is shown as it is, so that no part of it is ever out of sight.
func Body(label, mediaType, body string) []Section {
	essence, params, _ := mime.ParseMediaType(mediaType) // a type that cannot be read is no type
	var decoded []Section
	switch {
	case strings.HasPrefix(body, kubernetesMagic):
		return kubernetes(label, body)
	case essence == "application/x-www-form-urlencoded" && strings.ContainsAny(body, "&="):
		decoded = Form(label, body)
	case strings.HasPrefix(essence, "multipart/"):
		decoded = multipartBody(label, params["boundary"], body)
	}
	if decoded != nil {
		return decoded
	}
	return Stream(label, Text, body)
}

// Stream describes bytes that have no media type, such as a command's input: as JSON if they are
// that, as textKind if they are text, and otherwise as bytes.
func Stream(label string, textKind Kind, content string) []Section {
	if indented := jsonBody(label, content); indented != nil {
		return indented
	}
	if !IsText(content) {
		return Of(label, Bytes, content)
	}
	return Of(label, textKind, content)
}

// IsText reports whether s reads better as text than as a hex dump. A few bytes of another encoding
// do not change that.
func IsText(s string) bool {
	const always, oneIn = 2, 10
	odd := 0
	for i := 0; i < len(s); {
		r, size := utf8.DecodeRuneInString(s[i:])
		if r == utf8.RuneError && size == 1 || r < ' ' && !strings.ContainsRune("\t\n\r\x1b", r) {
			odd++
		}
		i += size
	}
	return odd <= min(always+len(s)/oneIn, len(s)/3)
}
