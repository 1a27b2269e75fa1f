package git_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/inturn-gateway/inturn/channels/http/git"
)

// A push that is understood lists each ref that it moves, whatever the line before that one holds.
func FuzzParsePush(f *testing.F) {
	move := strings.Repeat("0", 40) + " " + strings.Repeat("a", 40)
	f.Add(move+" refs/heads/a\x00 report-status push-options\n", "0005x0000PACK")
	f.Add("shallow "+strings.Repeat("a", 40), "")
	f.Fuzz(func(t *testing.T, line, rest string) {
		last := move + " refs/heads/main"
		push, err := git.ParsePush(fmt.Sprintf("%04x%s%04x%s0000%s", len(line)+4, line, len(last)+4, last, rest))
		if n := len(push.Updates); err == nil && len(line) < 60_000 && (n == 0 || push.Updates[n-1].Ref != "refs/heads/main") {
			t.Errorf("the updates are %q", push.Updates)
		}
	})
}

// A report reads the same whether or not it comes in a side band.
func FuzzParseReport(f *testing.F) {
	f.Add("000eunpack ok\n0009ok a\n000cng b no\n0000")
	f.Fuzz(func(t *testing.T, body string) {
		plain, err := git.ParseReport(body)
		if err != nil || !strings.HasPrefix(body[4:], "unpack ") || len(body) > 60_000 {
			return
		}
		banded, err := git.ParseReport(fmt.Sprintf("0005\x02%04x\x01%s0000", len(body)+5, body))
		if err != nil || fmt.Sprint(banded) != fmt.Sprint(plain) {
			t.Errorf("got %q (%v), want %q", banded, err, plain)
		}
	})
}
