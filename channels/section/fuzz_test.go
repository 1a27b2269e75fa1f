package section_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/inturn-gateway/inturn/channels/section"
)

// However a body is decoded, a word that it holds is on the card, and so are its exact bytes.
func FuzzBody(f *testing.F) {
	const word, first = "zzz", "--b\r\nContent-Disposition: form-data; name=a\r\n\r\n1\r\n"
	for _, seed := range []string{
		`{"a": ["zzz"]}`, "a=1&zzz=%20", "k8s\x00\x0a\x05\x12\x03zzz",
		first + "--b\r\nX-Note: zzz\r\n\r\n2\r\n--b--",
		first + "--b\r\nX-Note: zzz --b--",
		"--b\r\nContent-Disposition: form-data; name=zzz; name*=utf-8''a\r\n\r\n1\r\n--b--",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, body string) {
		for _, mediaType := range []string{"application/x-www-form-urlencoded", "multipart/form-data; boundary=b"} {
			var shown, exact string
			for _, s := range section.Body("body", mediaType, body) {
				shown, exact = shown+s.Content+fmt.Sprint(s.Fields), exact+s.Exact()
			}
			if exact != body || strings.Contains(body, word) && !strings.Contains(strings.ToLower(shown), word) {
				t.Errorf("as %s, the card shows %q, and has %q as the exact bytes", mediaType, shown, exact)
			}
		}
	})
}
