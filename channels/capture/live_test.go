package capture

import (
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/inturn-gateway/inturn/events/redact"
)

// watched calls look before each read.
type watched struct {
	io.Reader
	look func()
}

func (w watched) Read(b []byte) (int, error) {
	w.look()
	return w.Reader.Read(b)
}

func TestNoPartOfASecretShowsWhereverTheStreamPauses(t *testing.T) {
	const secret, limit = "ZQXJ-0123456789-WVKY", 60
	secrets := redact.New(secret)
	text := "one\nkey " + secret + " é\r" + strings.Repeat("more "+secret+"\n", 200)
	var live Live
	var last Kept
	live.Read(watched{iotest.OneByteReader(strings.NewReader(text)), func() {
		last = live.SoFar().Keep(secrets, limit)
		if strings.ContainsAny(string(last.Data), "ZQXJ") || len(last.Data) > limit {
			t.Fatalf("so far: %q", last.Data)
		}
	}}, limit+secrets.Margin())
	if !strings.HasPrefix(string(last.Data), "one\nkey ") || !last.Redacted || !live.SoFar().Dropped {
		t.Errorf("at the end: %q, redacted %v, dropped %v", last.Data, last.Redacted, live.SoFar().Dropped)
	}
}
