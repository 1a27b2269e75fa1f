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
	"github.com/inturn-gateway/inturn/lanes/api"
)

// whenDrawn is a script that promises the time at which the frame that first holds an element is done.
const whenDrawn = `window.whenDrawn = (selector) => new Promise((resolve) => {
	new MutationObserver((_, observer) => {
		if (!document.querySelector(selector)) return;
		observer.disconnect();
		requestAnimationFrame(() => setTimeout(() => resolve(Date.now())));
	}).observe(document, {childList: true, subtree: true});
});`

// backlog opens n tickets, spread over so many lanes.
func backlog(b *testing.B, n, lanes int) *desk {
	d := newDesk(b, fmt.Sprintf("limits: {open_per_lane: %d, open_per_agent: %[1]d}", n+1000))
	d.flood(n, func(i int) api.Request { return patch(strconv.Itoa(i%lanes), fmt.Sprintf(`{"revision":%d}`, i)) })
	return d
}

// BenchmarkNewCard measures from before an agent's call until its row is drawn on an open page.
func BenchmarkNewCard(b *testing.B) {
	for _, open := range []int{0, 20_000} {
		b.Run(fmt.Sprintf("open=%d", open), func(b *testing.B) {
			d := backlog(b, open, 200)
			reviewer := d.browse(onCall)
			evaluate[chromedp.Void](reviewer, whenDrawn)
			var times []float64
			for b.Loop() {
				ref := fmt.Sprintf("cache:%d", len(times)+1) // its lane is listed first
				evaluate[chromedp.Void](reviewer, "void (window.drawn = whenDrawn(%q))", row(ref))
				start := time.Now()
				d.submit(d.Client(rig.AgentB), post("/purge", "{}"))
				times = append(times, evaluate[float64](reviewer, "drawn")-float64(start.UnixMilli()))
				if len(times)%10 == 0 { // so that the next rows are on the screen too
					_, err := d.Client(onCall).CancelRange(b.Context(), "cache", api.Range{From: 1, To: uint64(len(times))})
					check(b, err)
					reviewer.absent(lane("cache"))
				}
			}
			report(b, times)
		})
	}
}

// BenchmarkOpenWith20000Tickets measures from the start of a page load until the list is drawn, by
// which time the page has read every row.
func BenchmarkOpenWith20000Tickets(b *testing.B) {
	for _, lanes := range []int{1, 200} {
		b.Run(fmt.Sprintf("lanes=%d", lanes), func(b *testing.B) {
			reviewer := backlog(b, 20_000, lanes).browse(lead)
			_, err := chromedp.Call(reviewer.ctx, page.AddScriptToEvaluateOnNewDocument, page.AddScriptToEvaluateOnNewDocumentParams{
				Source: whenDrawn + `window.drawn = whenDrawn(".row")`,
			})
			check(b, err)
			var times []float64
			for b.Loop() {
				reviewer.do(chromedp.Reload())
				times = append(times, evaluate[float64](reviewer, "drawn.then((time) => time - performance.timeOrigin)"))
				reviewer.see("#status", "20,000 tickets to decide")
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
