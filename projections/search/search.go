// Package search says whether a ticket holds a text. No index holds request text, so a search reads
// the log, and most of its time goes to tickets that do not match: those are ruled out without
// decoding their JSON.
package search

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"net/url"
	"reflect"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/api"
)

// Text is a text to look for, in any letter case. It is not safe for concurrent use.
type Text struct {
	lower []byte
	// words are its runs of ASCII letters and digits, which no escaping alters.
	words   [][]byte
	decoded []byte
}

// For returns the search for a text.
func For(text string) *Text {
	lower := bytes.ToLower([]byte(text))
	words := bytes.FieldsFunc(lower, func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') })
	slices.SortFunc(words, func(a, b []byte) int { return len(b) - len(a) }) // the longest is likely the rarest
	return &Text{lower: lower, words: words}
}

// InRef reports whether a ticket's ref holds the text.
func (t *Text) InRef(ref api.Ref) bool { return bytes.Contains([]byte(ref.String()), t.lower) }

// MayBeIn returns false only if the event with this unsealed body does not hold the text. It
// overwrites the body.
func (t *Text) MayBeIn(body []byte) bool {
	t.decoded = appendDecoded(t.decoded[:0], body)
	return t.hasWords(body) || t.hasWords(t.decoded)
}

// appendDecoded appends the bytes that a body holds in base64. Decoding a string that only looks like
// it does no harm.
func appendDecoded(b, body []byte) []byte {
	for {
		colon := bytes.IndexByte(body, ':') // far rarer than a quote
		if colon < 0 {
			return b
		}
		if body = body[colon+1:]; len(body) == 0 || body[0] != '"' {
			continue
		}
		if size := bytes.IndexByte(body[1:], '"'); size > 0 && size%4 == 0 {
			if decoded, err := base64.StdEncoding.AppendDecode(b, body[1:1+size]); err == nil {
				b, body = decoded, body[1+size:]
			}
		}
	}
}

func (t *Text) hasWords(b []byte) bool {
	const lower = 0x2020202020202020 // this bit lowers a letter, and leaves a digit as it is
	rest := b
	for ; len(rest) >= 8; rest = rest[8:] {
		binary.LittleEndian.PutUint64(rest, binary.LittleEndian.Uint64(rest)|lower)
	}
	for i := range rest {
		rest[i] |= lower & 0xff
	}
	for _, word := range t.words {
		if !bytes.Contains(b, word) {
			return false
		}
	}
	return true
}

// In reports whether an event holds the text: in its reason, its request, its trace context or its answer.
func (t *Text) In(e *events.Event) bool {
	return t.inText([]byte(e.Reason)) || t.inValue(reflect.ValueOf(e.Result)) || t.inValue(reflect.ValueOf(e.Poll)) ||
		e.Admission != nil && (t.inValue(reflect.ValueOf(&e.Admission.Call)) || t.inValue(reflect.ValueOf(e.Admission.Trace)))
}

// inValue looks at every text of a call or a result, and so needs to know no channel.
func (t *Text) inValue(v reflect.Value) bool {
	switch v.Kind() {
	case reflect.String:
		return t.inText([]byte(v.String()))
	case reflect.Slice:
		b, _ := reflect.TypeAssert[[]byte](v)
		return t.inText(b)
	case reflect.Pointer:
		return t.inValue(v.Elem())
	case reflect.Map:
		for key, value := range v.Seq2() {
			if t.inValue(key) || t.inValue(value) {
				return true
			}
		}
	case reflect.Struct:
		for _, field := range v.Fields() {
			if t.inValue(field) {
				return true
			}
		}
	default:
	}
	return false
}

// inText also reads a text as a card shows it: with the escapes of a form, a URL or JSON undone.
func (t *Text) inText(b []byte) bool {
	if t.inPlain(b) {
		return true
	}
	if bytes.ContainsAny(b, "%+") {
		for part := range strings.SplitSeq(string(b), "&") {
			if plain, err := url.QueryUnescape(part); err == nil && t.inPlain([]byte(plain)) {
				return true
			}
		}
	}
	return bytes.ContainsRune(b, '\\') && t.inJSON(b)
}

func (t *Text) inJSON(b []byte) bool {
	for tokens := jsontext.NewDecoder(bytes.NewBuffer(b)); ; {
		token, err := tokens.ReadToken()
		if err != nil || t.inPlain([]byte(token.String())) {
			return err == nil
		}
	}
}

func (t *Text) inPlain(b []byte) bool { return bytes.Contains(bytes.ToLower(b), t.lower) }
