package redact_test

import (
	"encoding/base64"
	"io"
	"math/rand/v2"
	"net/url"
	"strings"
	"testing"

	"github.com/inturn-gateway/inturn/events/redact"
)

const streamedSecret = "s3cr3t/Va+lue&of-the-target"

func TestAWriterFindsSecretsWhereverTheTextIsDivided(t *testing.T) {
	r := redact.New(streamedSecret)
	text := "a " + streamedSecret + streamedSecret + " 100% \\ " + url.QueryEscape(streamedSecret) + "\n%73" + streamedSecret[1:] + " " +
		base64.StdEncoding.EncodeToString([]byte("x"+streamedSecret)) + " s3cr3t/ " + streamedSecret[:20] + "\n" + streamedSecret[20:]
	random := rand.New(rand.NewPCG(1, 2))
	for round := range 400 {
		var out strings.Builder
		w := r.Writer(&out)
		w.SameLength = round%2 == 1
		for rest := text; rest != ""; {
			n := 1 + random.IntN(min(len(rest), 1+round/4))
			if _, err := w.Write([]byte(rest[:n])); err != nil {
				t.Fatal(err)
			}
			rest = rest[n:]
		}
		if err := w.End(false); err != nil {
			t.Fatal(err)
		}
		if got := strings.ReplaceAll(out.String(), "*", ""); got != r.String(text) || !w.Found() || w.SameLength && out.Len() != len(text) {
			t.Fatalf("round %d: got %q, want %q", round, out.String(), r.String(text))
		}
	}
}

func TestAWriterHoldsNoLineBackForAGuess(t *testing.T) {
	var out strings.Builder
	w := redact.New(streamedSecret).Writer(&out)
	for _, step := range []struct{ write, want string }{
		{"{}", "{}"},
		{" s3cr\n", " s3cr\n"},
		{streamedSecret[4:] + "!", redact.Marker + "!"},
		{" s3cr", " "},
		{"ew!", "s3crew!"},
	} {
		out.Reset()
		if _, err := w.Write([]byte(step.write)); err != nil || out.String() != step.want {
			t.Fatalf("%q gave %q, %v; want %q", step.write, out.String(), err, step.want)
		}
	}
}

func BenchmarkWriter(b *testing.B) {
	block := make([]byte, 256<<10)
	_, _ = rand.NewChaCha8([32]byte{}).Read(block) // it never fails
	w := redact.New(streamedSecret).Writer(io.Discard)
	b.SetBytes(int64(len(block)))
	for b.Loop() {
		_, _ = w.Write(block) // nor does io.Discard
	}
}
