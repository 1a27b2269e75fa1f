package redact_test

import (
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"flag"
	"fmt"
	"html"
	"math/rand/v2"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"pgregory.net/rapid"

	"github.com/inturn-gateway/inturn/events/redact"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // The command line may still name another.
	os.Exit(m.Run())
}

func inJSON(text string) string {
	quoted, _ := json.Marshal(text, jsontext.EscapeForHTML(true))
	return strings.ReplaceAll(string(quoted[1:len(quoted)-1]), "/", `\/`)
}

func each[T any](format string, units []T) string {
	var out strings.Builder
	for _, unit := range units {
		fmt.Fprintf(&out, format, unit)
	}
	return out.String()
}

func inBase64(text string) string { return base64.RawStdEncoding.EncodeToString([]byte(text)) }

var encodings = map[string]func(string) string{
	"raw":               func(s string) string { return s },
	"hex":               func(s string) string { return hex.EncodeToString([]byte(s)) },
	"upper hex":         func(s string) string { return fmt.Sprintf("%X", s) },
	"base64":            inBase64,
	"URL-safe base64":   func(s string) string { return base64.RawURLEncoding.EncodeToString([]byte(s)) },
	"query":             url.QueryEscape,
	"path":              url.PathEscape,
	"percent, all":      func(s string) string { return each("%%%02x", []byte(s)) },
	"percent, twice":    func(s string) string { return url.QueryEscape(url.QueryEscape(s)) },
	"JSON":              inJSON,
	"JSON, all":         func(s string) string { return each(`\u%04X`, utf16.Encode([]rune(s))) },
	"JSON in JSON":      func(s string) string { return inJSON(inJSON(s)) },
	"bytes literal":     func(s string) string { return each(`\x%02x`, []byte(s)) },
	"HTML":              html.EscapeString,
	"HTML, all":         func(s string) string { return each("&#x%X;", []rune(s)) },
	"HTML in JSON":      func(s string) string { return inJSON(html.EscapeString(s)) },
	"base64 in a query": func(s string) string { return url.QueryEscape(inBase64(s)) },
	"base64 in lines": func(s string) string {
		return strings.Join(regexp.MustCompile(".{1,7}").FindAllString(inBase64(s), -1), "\r\n")
	},
}

var secrets = rapid.Custom(func(t *rapid.T) string {
	return "s" + rapid.StringOfN(rapid.RuneFrom([]rune(`abF019 /+=%&\"'<>?~;#é😀`)), 8, 40, -1).Draw(t, "middle") + "z"
})

func TestEveryEncodingIsReplaced(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		secret := secrets.Draw(t, "secret")
		r := redact.New("another secret", secret)
		for name, encode := range encodings {
			text := "(" + encode(secret) + ") (" + encode(secret)
			if got := r.String(text); got != "([redacted]) ([redacted]" {
				t.Fatalf("%s: %q became %q", name, text, got)
			}
		}
	})
}

func TestASecretIsFoundAnywhereInBinaryData(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		secret, noise := secrets.Draw(t, "secret"), make([]byte, 1200)
		_, _ = rand.NewChaCha8([32]byte{rapid.Byte().Draw(t, "seed")}).Read(noise) // it never fails
		r, at := redact.New(secret), rapid.IntRange(0, len(noise)).Draw(t, "at")
		for _, filler := range []string{string(noise), strings.Repeat("q", len(noise))} {
			before, after := filler[:at]+"(", ")"+filler[at:]
			for name, encode := range encodings {
				if r.String(before+encode(secret)+after) != before+redact.Marker+after {
					t.Fatalf("%s was missed", name)
				}
			}
		}
	})
}

func TestUTF16StaysReadable(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		secret := secrets.Draw(t, "secret")
		for _, order := range []binary.ByteOrder{binary.LittleEndian, binary.BigEndian} {
			encode := func(text string) string {
				encoded, _ := binary.Append(nil, order, utf16.Encode([]rune(text)))
				return string(encoded)
			}
			if got := redact.New(secret).String(encode(secret + " and " + secret)); got != encode("[redacted] and [redacted]") {
				t.Fatalf("%s: got %q", order, got)
			}
		}
	})
}

func TestAnyCase(t *testing.T) {
	const secret = "ghp_AbCd/Ef12"
	r := redact.New(secret)
	for name, encode := range encodings {
		for _, change := range []func(string) string{strings.ToLower, http.CanonicalHeaderKey} {
			if got := r.AnyCase("İn (" + change(encode(secret)) + ") Text"); got != "İn ([redacted]) Text" {
				t.Errorf("%s: got %q", name, got)
			}
		}
	}
	if lower := strings.ToLower(secret); r.String(lower) != lower {
		t.Error("String ignores letter case")
	}
}

func TestBase64OfALongerText(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		secret := secrets.Draw(t, "secret")
		before, after := rapid.IntRange(0, 5).Draw(t, "before"), rapid.IntRange(0, 5).Draw(t, "after")
		text := inBase64(strings.Repeat("<", before) + secret + strings.Repeat(">", after))
		head, tail, found := strings.Cut(redact.New(secret).String(text), redact.Marker)
		// One character on each side may hold bits of both the secret and its neighbour.
		if !found || len(head) > before*8/6+1 || len(tail) > after*8/6+2 {
			t.Fatalf("%q left %q and %q", text, head, tail)
		}
	})
}

func TestCutHidesASecretThatStraddlesIt(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		secret := secrets.Draw(t, "secret")
		r := redact.New(secret)
		for name, encode := range encodings {
			text := "..." + encode(secret) + "..."
			limit := rapid.IntRange(4, len(text)-3).Draw(t, "limit")
			if got, _ := r.Cut([]byte(text[:min(len(text), limit+r.Margin())]), limit, false); string(got) != "...[redacted]" {
				t.Fatalf("%s: %q cut at %d became %q", name, text, limit, got)
			}
		}
	})
}

func TestEdges(t *testing.T) {
	r := redact.New("0123456789/b", "89/bcdef", "abc", "line one\r\nline two")
	for _, c := range []struct {
		text     string
		brokeOff bool
		want     string
	}{
		{"abc is too short to look for", false, "abc is too short to look for"},
		{"0123456789/bcdef overlap", false, "[redacted] overlap"},
		{`"line one\nline two"`, false, `"[redacted]"`},
		{"whole: 0123456789", false, "whole: 0123456789"},
		{"cut: 012345", true, "cut: [redacted]"},
		{"cut: 0123456789%2", true, "cut: [redacted]"},
		{"cut: 01234", true, "cut: 01234"},
		{"\x00\xff %zz \\u12 &; \\", true, "\x00\xff %zz \\u12 &; \\"},
		{"", true, ""},
	} {
		if got, _ := r.Cut([]byte(c.text), len(c.text), c.brokeOff); string(got) != c.want {
			t.Errorf("%q became %q, want %q", c.text, got, c.want)
		}
	}
}

func BenchmarkCleanJSON(b *testing.B) {
	r := redact.New("ghp_16C7e42F292c6912E7710c838347Ae178B4a")
	text := []byte(strings.Repeat(`{"id":1296269,"url":"https://example.com/a?b=1&c=%20","body":"Two\nlines of text"},`, 12_000))
	b.SetBytes(int64(len(text)))
	b.ReportAllocs()
	for b.Loop() {
		r.Cut(text, len(text), false)
	}
}
