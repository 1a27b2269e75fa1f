package page_test

import (
	"fmt"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	"github.com/inturn-gateway/inturn/harness/rig"
)

// whenDrawn is a script that promises the time at which the frame that first holds an element is done.
const whenDrawn = `window.whenDrawn = (selector) => new Promise((resolve) => {
	new MutationObserver((_, observer) => {
		if (!document.querySelector(selector)) return;
		observer.disconnect();
		requestAnimationFrame(() => setTimeout(() => resolve(Date.now())));
	}).observe(document, {childList: true, subtree: true});
});`

// BenchmarkNewCard measures from before an agent's call until its card is drawn on an open page.
func BenchmarkNewCard(b *testing.B) {
	d := newDesk(b)
	reviewer := d.open(lead)
	evaluate[chromedp.Void](reviewer, whenDrawn)
	var times []float64
	for b.Loop() {
		ref := fmt.Sprintf("release-prod:%d", len(times)+1)
		evaluate[chromedp.Void](reviewer, "void (window.drawn = whenDrawn(%q))", card(ref))
		start := time.Now()
		d.write("A")
		times = append(times, evaluate[float64](reviewer, "drawn")-float64(start.UnixMilli()))
		d.approve(ref)
		reviewer.see(card(ref), "Succeeded")
		reviewer.click(".lane .clear")
		reviewer.see("#empty", "All decided")
	}
	report(b, times)
}

// BenchmarkOpenWith2000Cards measures from the start of a page load until cards are drawn with
// their buttons on, by which time the page has read all 2,000.
func BenchmarkOpenWith2000Cards(b *testing.B) {
	for _, lanes := range []int{1, 20, 200} {
		b.Run(fmt.Sprintf("lanes=%d", lanes), func(b *testing.B) {
			d := newDesk(b)
			for i := range 2000 {
				d.submit(d.Client(rig.AgentA), patch(strconv.Itoa(i%lanes), fmt.Sprintf(`{"revision":%d}`, i)))
			}
			reviewer := d.open(lead)
			_, err := chromedp.Call(reviewer.ctx, page.AddScriptToEvaluateOnNewDocument, page.AddScriptToEvaluateOnNewDocumentParams{
				Source: whenDrawn + `window.drawn = whenDrawn(".card .go:enabled")`,
			})
			check(b, err)
			var times []float64
			for b.Loop() {
				reviewer.do(chromedp.Reload())
				times = append(times, evaluate[float64](reviewer, "drawn.then((time) => time - performance.timeOrigin)"))
				reviewer.see("#strip", "2,000 cards to decide")
			}
			report(b, times)
		})
	}
}

func report(b *testing.B, milliseconds []float64) {
	slices.Sort(milliseconds)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(milliseconds[len(milliseconds)/2], "median-ms")
	b.ReportMetric(milliseconds[len(milliseconds)-1], "worst-ms")
}
