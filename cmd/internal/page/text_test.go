package page_test

import (
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/inturn-gateway/inturn/harness/rig"
	"github.com/inturn-gateway/inturn/lanes/api"
)

func insets(b *tab, ref string) []string {
	b.t.Helper()
	return evaluate[[]string](b, `[...document.querySelectorAll('%s .inset pre')].map(e => e.textContent)`, card(ref))
}

func TestAgentTextIsShownWholeAndStaysText(t *testing.T) {
	const (
		forged = "a\u202eb\u200bc\x1b[2K\n<img src=x onerror=alert(1)>"
		shown  = `a\u202eb\u200bc\x1b[2K\n` + "\n<img src=x onerror=alert(1)>"
	)
	d := newDesk(t)
	agent := d.Client(rig.AgentA)
	d.submit(agent, api.Request{Target: "web1", Command: "echo " + forged, Stdin: forged, Reason: forged})
	d.submit(agent, api.Request{
		Target: "web1", Command: "echo ok" + strings.Repeat(" ", 5000) + "; rm -r /srv", Stdin: strings.Repeat("line\n", 199) + "last",
	})
	d.submit(agent, api.Request{Target: "web1", Command: "cat", StdinBase64: []byte{0, 0xff, 0xfe, 0x80}})
	b := d.open(lead)

	b.see(card("web1:1"))
	equal(t, insets(b, "web1:1"), []string{"echo " + shown, shown, shown})
	equal(t, evaluate[int](b, "document.querySelectorAll('.card img').length"), 0)
	b.press(kb.ArrowDown, "a")
	arrivals, err := d.web1.Await(t.Context(), 1)
	check(t, err)
	equal(t, []string{arrivals[0].Command, string(arrivals[0].Stdin)}, []string{"echo " + forged, forged})

	b.see(card("web1:2"), "Show 4,318 hidden characters", "Show 949 hidden characters in 190 lines")
	b.press(kb.ArrowDown, "e")
	equal(t, insets(b, "web1:2"), []string{"echo ok694 spaces4,306 spaces; rm -r /srv", strings.Repeat("line\\n\n", 199) + "last"})
	equal(t, evaluate[int](b, "document.querySelectorAll('.unfold').length"), 0)
	equal(t, insets(b, "web1:3"), []string{"cat", "00 ff fe 80"})

	b.press("3")
	b.see("#event-rows", `echo a\u202eb\u200bc\x1b[2K\n<img`, "more characters")
}
