package page_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/inturn-gateway/inturn/harness/rig"
	"github.com/inturn-gateway/inturn/harness/target"
	"github.com/inturn-gateway/inturn/lanes/api"
)

var screenshots = flag.String("screenshots", "", "a folder for a picture of each view that is checked")

const services = `
  apply: {target: k8s, match: "POST /apis/apps/v1/namespaces/{namespace}/deployments", lane: "namespace-{namespace}"}
  scale: {target: k8s, match: "PATCH /apis/apps/v1/namespaces/{namespace}/deployments/{name}/scale", lane: "namespace-{namespace}"}
  subscribe: {target: stripe, match: POST /v1/subscriptions, lane: "{form.customer}", quorum: 2, idempotency_header: Idempotency-Key}`

// busyDesk has a held lane, a paused one, a reversed approval, a grant on offer and a quorum.
func busyDesk(t *testing.T) *desk {
	d := newDesk(t, services)
	a, b := d.agent(rig.AgentA, 4711), d.agent(rig.AgentB, 5120)
	const deployments = "/apis/apps/v1/namespaces/shop/deployments"
	scale := func(name, replicas string) api.Request {
		return api.Request{Target: "k8s", Method: "PATCH", Path: deployments + "/" + name + "/scale", JSON: []byte(`{"spec":{"replicas":` + replicas + `}}`)}
	}
	d.submit(a, scale("cart", "4"))
	d.submit(b, scale("search", "2"))
	d.approve("namespace-shop:2", "namespace-shop:1")
	d.wantArrivals("namespace-shop", 1, 2)
	d.submit(b, scale("cart", "8"))
	d.submit(a, api.Request{
		Target: "k8s", Method: "POST", Path: deployments + "?fieldManager=kubectl-client-side-apply", JSON: []byte(deployment(t)),
		Reason: "Roll out checkout 2.4.0, which passed the staging suite.",
	})
	d.submit(b, scale("search", "6"))
	d.approve("namespace-shop:5")

	d.submit(b, api.Request{Target: "stripe", Method: "POST", Path: "/v1/subscriptions", Reason: "The customer asked for the team plan.", Form: map[string]string{
		"customer": "cus_na6dx7axxi11n4", "items[0][price]": "price_1MowQULkdIwHu7ixraBm864M", "items[0][quantity]": "12",
		"collection_method": "send_invoice", "days_until_due": "30", "description": "Team plan\nBilled yearly", "metadata[order_id]": "6735",
	}})
	d.docs.LoseAnswer(target.Ticket("release-prod", 1))
	d.write("2.4.0", "2.4.1")
	d.approve(release(1))
	d.submit(a, patch("12", `{"title":"Upgrading to 2.4"}`))
	d.submit(a, api.Request{Target: "web1", Command: "systemctl restart api", Stdin: "set -eu\nsystemctl is-active api\n", Reason: "Pick up\u202e the new settings"})
	check(t, d.Client(onCall).Pause(t.Context(), "web1", api.Reasoned{Reason: "kernel upgrade"}))
	return d
}

// views lists what is inspected: a name, a URL, and an element that is there once it is drawn.
var views = [][3]string{
	{"inbox", "#/lanes", lane("web1")},
	{"kubernetes", "#/tickets/namespace-shop:4", ".go:enabled"},
	{"stripe", "#/tickets/cus_na6dx7axxi11n4:1", ".fields"},
	{"held", "#/tickets/release-prod:1", ".hold form"},
	{"lane", "#/lanes/namespace-shop", ".lane svg.timeline"},
	{"history", "#/history/namespace-shop:2?q=replicas&state=succeeded", "#history-rows .row"},
	{"sessions", "#/sessions", ".session"},
	{"activity", "#/activity?lane=web1", "#activity svg"},
}

func TestEveryViewIsAccessibleInBothThemesAndFitsAPhone(t *testing.T) {
	axe, err := os.ReadFile("testdata/node_modules/axe-core/axe.min.js")
	need(t, err, "run npm ci in cmd/internal/page/testdata")
	d := busyDesk(t)
	b := d.browse(lead)
	evaluate[chromedp.Void](b, "%s", axe)
	for _, view := range views {
		b.visit(view[1])
		b.see(view[2])
		b.absent(".settling")
		b.inspect(view[0])
	}
	b.visit("#/lanes/release-prod")
	b.click(".lane .range")
	b.inspect("dialog")
	b.press(kb.Escape)
	b.click("#sign-out")
	b.awaitFocus("#token")
	evaluate[chromedp.Void](b, "%s", axe)
	b.inspect("sign-in")
}

// cutOff is a script that names the controls and boxes that reach past the side of the window, and
// the buttons of a ticket that are below its end.
const cutOff = `[...document.querySelectorAll("button, input, select, dialog[open], nav a, h2, .section, .headline")]
	.filter(e => e.checkVisibility({visibilityProperty: true}))
	.filter(e => (r => r.left < -1 || r.right > innerWidth + 1 || e.matches(".buttons *") && r.bottom > innerHeight + 1)(e.getBoundingClientRect()) ||
		e.matches("button, dialog") && e.scrollWidth > e.clientWidth + 1)
	.map(e => e.outerHTML.slice(0, 100))`

// inspect checks each theme on one of the two screens, because colours do not depend on the width.
// On the phone it also doubles the size of the text.
func (b *tab) inspect(view string) {
	b.t.Helper()
	report := func(look, script string) {
		b.t.Helper()
		for _, fault := range evaluate[[]string](b, "%s", script) {
			b.t.Errorf("%s, %s: %s", view, look, fault)
		}
	}
	const violations = `axe.run({resultTypes: ["violations"], preload: false}).then(({violations}) =>
		violations.flatMap(v => v.nodes.map(node => v.id + ": " + node.html + " " + node.failureSummary)))`

	b.setLook("dark", phone)
	report("dark, on a phone", violations)
	b.setTextSize(32)
	report("with large text", cutOff)
	b.photograph(view + "-large")
	b.setTextSize(16)
	b.setLook("light", desktop)
	report("light", violations)

	if *screenshots != "" {
		for _, size := range []screen{phone, desktop} {
			for _, theme := range []string{"dark", "light"} {
				b.setLook(theme, size)
				b.photograph(fmt.Sprintf("%s-%d-%s", view, size.width, theme))
			}
		}
	}
}

func (b *tab) setTextSize(pixels int64) {
	b.t.Helper()
	_, err := chromedp.Call(b.ctx, page.SetFontSizes, page.SetFontSizesParams{FontSizes: &page.FontSizes{Standard: pixels, Fixed: pixels}})
	check(b.t, err)
}

func (b *tab) setLook(theme string, size screen) {
	b.t.Helper()
	_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
		Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: theme}},
	})
	check(b.t, err)
	b.resize(size)
}

func (b *tab) photograph(name string) {
	b.t.Helper()
	if *screenshots == "" {
		return
	}
	picture, err := chromedp.Run(b.ctx, chromedp.CaptureScreenshot())
	check(b.t, err)
	check(b.t, os.WriteFile(filepath.Join(*screenshots, name+".png"), picture, 0o600))
}
