package access

import (
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"net/url"
	"strings"
	"testing"

	"github.com/inturn-gateway/inturn/events"
)

const (
	ownToken    = "p@ss word/1!"
	madeToken   = "inturn_abcdefghijklmnopqrstuvwxyz"
	hexToken    = "9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08"
	base64Token = "n4bQgYhMfWWaL+qgxVrQFaO/TxsrC4Is0V1sFbDwCgg="
)

func searchForTokens() tokenSearch {
	s := tokenSearch{own: ownToken, known: map[string]*Identity{}}
	for _, token := range []string{ownToken, madeToken, hexToken, base64Token} {
		s.known[events.HashToken(token)] = new(Identity)
	}
	return s
}

func TestTokensAreFoundInEveryEncoding(t *testing.T) {
	t.Parallel()
	everyByte := func(format string) func(string) string {
		return func(text string) (escaped string) {
			for _, b := range []byte(text) {
				escaped += fmt.Sprintf(format, b)
			}
			return escaped
		}
	}
	standard := func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
	encodings := map[string]func(string) string{
		"plain":             func(text string) string { return text },
		"percent":           url.PathEscape,
		"all percent":       everyByte("%%%02x"),
		"JSON":              everyByte(`\u%04x`),
		"after a JSON line": func(text string) string { return `line\n` + text },
		"base64":            standard,
		"base64 in a path":  func(text string) string { return "/v1/x/" + base64.RawURLEncoding.EncodeToString([]byte(text)) },
		"base64 in a query": func(text string) string { return url.QueryEscape(standard(text)) },
		"base64 in lines": func(text string) string {
			encoded := standard(strings.Repeat(" ", 2000) + text)
			return encoded[:2680] + "\r\n" + encoded[2680:]
		},
	}
	s := searchForTokens()
	for name, encode := range encodings {
		for _, token := range []string{ownToken, madeToken, hexToken, base64Token} {
			for _, around := range []string{"%s", "u:%s", "key=%s&a=1", `{"ab":"%s"}`, "Bearer %s\n"} {
				text := func(token string) string { return "see " + encode(fmt.Sprintf(around, token)) + " there" }
				if !s.in(text(token)) {
					t.Errorf("%s: not found in %.200q", name, text(token))
				}
				if other := text(token[:9] + "0" + token[10:]); s.in(other) {
					t.Errorf("%s: found in %.200q", name, other)
				}
			}
		}
	}
	for _, text := range []string{"x" + ownToken + "x", "x" + madeToken + "x", "/keys/" + hexToken + ".json"} {
		if !s.in(text) {
			t.Errorf("not found in %q", text)
		}
	}
}

func BenchmarkTokenSearch(b *testing.B) {
	random := make([]byte, 1<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(random)
	for name, text := range map[string]string{
		"prose":  strings.Repeat("The quick brown fox jumps over the lazy dog.\n", 1<<20/45),
		"JSON":   strings.Repeat(`{"id":"3f2b8c1e-7d4a-4e9b-a1c2-5f6e7d8c9b0a","name":"Acme Ltd","amount":1200},`, 1<<20/79),
		"base64": base64.StdEncoding.EncodeToString(random[:768<<10]),
		"binary": string(random),
		"small":  "/documents/1234?fields=title",
	} {
		b.Run(name, func(b *testing.B) {
			s := searchForTokens()
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				s.in(text)
			}
		})
	}
}
