package git_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/inturn-gateway/inturn/channels/http/git"
)

func packets(lines ...string) (text string) {
	for _, line := range lines {
		text += fmt.Sprintf("%04x%s", len(line)+4, line)
	}
	return text + "0000"
}

func TestAPushNamesEveryUpdateOrNone(t *testing.T) {
	a, b, none := strings.Repeat("a", 40), strings.Repeat("b", 40), strings.Repeat("0", 40)
	first := a + " " + b + " refs/heads/main\x00 report-status push-options"
	got, err := git.ParsePush(packets("shallow "+a+"\n", first, a+" "+none+" refs/tags/v1\n") + packets("ci.skip") + "PACK")
	want := git.Push{Updates: []git.Update{{"refs/heads/main", a, b}, {"refs/tags/v1", a, none}}, Options: []string{"ci.skip"}, PackBytes: 4}
	if diff := cmp.Diff(want, got); err != nil || diff != "" || got.Updates[0].Deletes() || !got.Updates[1].Deletes() {
		t.Errorf("%v (-want +got):\n%s", err, diff)
	}
	for _, body := range []string{"", "0003", "ffffshort", packets(first), packets("push-cert\x00"), packets(a + " " + b)} {
		if push, err := git.ParsePush(body); err == nil {
			t.Errorf("%q was read as %+v", body, push)
		}
	}
}

func TestAReportIsReadWithAndWithoutBands(t *testing.T) {
	plain := packets("unpack ok\n", "ok refs/heads/a\n", "ng refs/heads/b hook declined\n")
	want := git.Report{Updated: []string{"refs/heads/a"}, Refused: []string{"refs/heads/b (hook declined)"}}
	for _, body := range []string{plain, packets("\x02Resolving", "\x01"+plain[:9], "\x01", "\x01"+plain[9:])} {
		if got, err := git.ParseReport(body); err != nil || !cmp.Equal(got, want) {
			t.Errorf("%q: got %+v, %v", body, got, err)
		}
	}
	for _, body := range []string{"", "0000", plain[:len(plain)-4], packets("unpack ok\n"), packets("\x03out of memory")} {
		if got, err := git.ParseReport(body); err == nil {
			t.Errorf("%q was read as %+v", body, got)
		}
	}
}
