package redact_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/inturn-gateway/inturn/events/redact"
)

func withPatterns(t *testing.T, r *redact.Redactor) *redact.Redactor {
	var patterns []redact.Pattern
	for _, expression := range []string{`"url": "[^"]*\?token=(\w*)`, `_secret_(\w{4,})`} {
		pattern, err := redact.ParsePattern(expression)
		if err != nil {
			t.Fatal(err)
		}
		patterns = append(patterns, pattern)
	}
	return r.With(patterns)
}

func TestPatternsFindSecretsWhereverTheTextIsDivided(t *testing.T) {
	line := func(a, b, known string) string {
		return `pi_secret_` + a + ` "url": "/` + strings.Repeat("a/", 3000) + `?token=` + b + `" "url": "?token=" ` + known + " ?token=kept _secret_" + a
	}
	const m = redact.Marker
	random := rand.New(rand.NewPCG(1, 2))
	for round := range 24 {
		r, known := withPatterns(t, redact.New()), streamedSecret
		if round%2 == 0 {
			r, known = withPatterns(t, redact.New(streamedSecret)), m
		}
		gap := []string{" ", "\n", strings.Repeat(" ", 9000)}[round%3]
		text, want := strings.Repeat(gap+line("Abc123", "T", streamedSecret), 4), strings.Repeat(gap+line(m, m, known), 4)
		var out strings.Builder
		w := r.Writer(&out)
		for rest := text; rest != ""; {
			n := 1 + random.IntN(min(len(rest), 1000+round*500))
			if at := strings.Index(rest[:n], "bc123"); at >= 0 {
				n = at + 1 + random.IntN(4)
			}
			if _, err := w.Write([]byte(rest[:n])); err != nil {
				t.Fatal(err)
			}
			rest = rest[n:]
		}
		if err := w.End(false); err != nil || out.String() != want || r.String(text) != want {
			t.Fatalf("round %d: %v; the writer gave %d bytes and String %d, want %d", round, err, out.Len(), len(r.String(text)), len(want))
		}
	}
}

func TestPatternsHoldNoFinishedLineBack(t *testing.T) {
	var out strings.Builder
	if _, err := withPatterns(t, redact.New()).Writer(&out).Write([]byte("a_secret_1234\nb_secret_12")); err != nil || out.String() != "a_secret_[redacted]\n" {
		t.Errorf("got %q, %v", out.String(), err)
	}
}

func TestCutHidesAMatchThatStraddlesIt(t *testing.T) {
	r, text := withPatterns(t, redact.New()), []byte("a_secret_123456")
	if got, _ := r.Cut(text[:min(len(text), 11+r.Margin())], 11, false); string(got) != "a_secret_[redacted]" {
		t.Errorf("got %q", got)
	}
}

func TestAPatternHasOneGroup(t *testing.T) {
	for _, expression := range []string{`token=\w+`, `(a|b)=(\w+)`, `token=(`} {
		if _, err := redact.ParsePattern(expression); err == nil {
			t.Errorf("%s was accepted", expression)
		}
	}
}
