package page_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/inturn-gateway/inturn/harness/rig"
	"github.com/inturn-gateway/inturn/harness/target"
	"github.com/inturn-gateway/inturn/lanes/api"
)

var screenshots = flag.String("screenshots", "", "a folder for a picture of each view that is checked")

// busyDesk has a held lane, a reversed approval, a grant on offer and a quorum.
func busyDesk(t *testing.T) *desk {
	d := newDesk(t)
	a, b := d.agent(rig.AgentA, 4711), d.agent(rig.AgentB, 5120)
	version := func(v, reason string) api.Request {
		request := post("/write", `{"version":"`+v+`"}`)
		request.Reason = reason
		return request
	}
	d.submit(a, version("2.3.0", ""))
	d.submit(b, version("2.3.1", ""))
	d.approve("release-prod:2", "release-prod:1")
	d.wantArrivals("release-prod", 1, 2)
	d.submit(a, version("2.4.0", "Release the new search"))
	d.submit(b, version("2.4.1", ""))
	d.approve("release-prod:4")

	d.docs.LoseAnswer(target.Ticket("customer-7", 1))
	d.submit(b, refund)
	d.approve("customer-7:1")
	_, err := d.Client(onCall).Approve(t.Context(), "customer-7:1", api.Decision{})
	check(t, err)
	d.submit(a, patch("12", `{"title":"Upgrading to 2.4"}`))
	d.submit(a, api.Request{Target: "web1", Command: "systemctl restart api", Reason: "Pick up\u202e the new settings"})
	return d
}

func TestEveryViewIsAccessibleInBothThemesAndFitsAPhone(t *testing.T) {
	axe, err := os.ReadFile("testdata/node_modules/axe-core/axe.min.js")
	need(t, err, "run npm ci in cmd/internal/page/testdata")
	d := busyDesk(t)
	b := d.open(lead)
	evaluate[chromedp.Void](b, "%s", axe)

	b.see(".hold form")
	b.see(release(3), "2 succeeded · 1 succeeded")
	b.inspect("lanes")
	b.click(lane("release-prod") + " .range")
	b.inspect("dialog")
	b.press(kb.Escape, "2")
	b.see(".session")
	b.inspect("sessions")
	evaluate[chromedp.Void](b, `location.hash = "#/activity?lane=release-prod"`)
	b.see("#timeline svg")
	b.inspect("activity")
	b.click("#sign-out")
	b.awaitFocus("#token")
	evaluate[chromedp.Void](b, "%s", axe)
	b.inspect("sign-in")
}

// inspect checks each theme at one of the two widths, because colours do not depend on the width.
func (b *tab) inspect(view string) {
	b.t.Helper()
	for _, look := range []struct {
		theme string
		width int64
	}{{"dark", 360}, {"light", 1232}} {
		b.setLook(look.theme, look.width)
		found := evaluate[[]string](b, `axe.run({resultTypes: ["violations"], preload: false}).then(({violations}) =>
			violations.flatMap(v => v.nodes.map(node => v.id + ": " + node.html + " " + node.failureSummary)))`)
		for _, violation := range found {
			b.t.Errorf("%s, %v: %s", view, look, violation)
		}
		if width := evaluate[int64](b, "document.documentElement.scrollWidth"); width > look.width {
			b.t.Errorf("%s, %v: the page is %d pixels wide", view, look, width)
		}
	}
	if *screenshots != "" {
		b.photograph(view)
	}
}

func (b *tab) setLook(theme string, width int64) {
	b.t.Helper()
	_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
		Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: theme}},
	})
	check(b.t, err)
	b.do(chromedp.EmulateViewport(width, 1200))
}

func (b *tab) photograph(view string) {
	b.t.Helper()
	for _, width := range []int64{360, 1232} {
		for _, theme := range []string{"dark", "light"} {
			b.setLook(theme, width)
			picture, err := chromedp.Run(b.ctx, chromedp.CaptureScreenshot())
			check(b.t, err)
			check(b.t, os.WriteFile(filepath.Join(*screenshots, fmt.Sprintf("%s-%d-%s.png", view, width, theme)), picture, 0o600))
		}
	}
}
