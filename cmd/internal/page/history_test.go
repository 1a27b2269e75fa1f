package page_test

import (
	"fmt"
	"strconv"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/inturn-gateway/inturn/harness/rig"
	"github.com/inturn-gateway/inturn/lanes/api"
)

func (b *tab) awaitFound(refs ...string) {
	b.t.Helper()
	b.see("#history-progress", "and there are no more.")
	b.await(`"[" + [...document.querySelectorAll("#history-rows .row")].map(row => row.dataset.ref).join(" ") + "]" === %q`, fmt.Sprint(refs))
}

func TestHistoryFindsOneRefundAmongThousandsOfClosedTickets(t *testing.T) {
	const others = 5000
	d := newDesk(t)
	wanted := d.submit(d.Client(rig.AgentB), api.Request{
		Target: "docs", Method: "POST", Path: "/refunds", Form: map[string]string{"customer": "c4711", "note": "Parcel Lost"},
	}).Ref
	d.cancel(wanted, "")
	d.flood(others, func(i int) api.Request { return post("/write", `{"order":`+strconv.Itoa(i)+`}`) })
	_, err := d.Client(lead).CancelRange(t.Context(), "release-prod", api.Range{From: 1, To: others})
	check(t, err)
	p := d.startProxy()
	b := d.browseAt(p.URL, d.Token(lead))

	b.press("4")
	b.see("#history-progress", "50 tickets found back to ")
	_, letThrough := p.delay("/ui/history")
	defer letThrough()
	b.click("#history-more")
	b.see("#history footer", "Searching… 50 tickets", "Stop")
	b.click("#history-more")
	b.see("#history-more", "Search further")
	letThrough()
	b.click("#history-more")
	b.see("#history-progress", "100 tickets found")

	b.press("/", "parcel", kb.Enter)
	b.awaitFound(wanted)
	b.click(row(wanted))
	b.do(chromedp.Reload())
	b.see(ticket(wanted), "Cancelled", "Parcel Lost")
	b.see(row(wanted) + "[aria-current]")
	evaluate[chromedp.Void](b, "history.back()")
	b.absent(".ticket")
	b.awaitFound(wanted)

	for filter, want := range map[string][]string{
		"caller=agent-b": {wanted}, "caller=agent-b&state=succeeded": nil, "lane=customer-c4711&writes=true": {wanted}, "until=2001-01-01T00:00:00Z": nil,
	} {
		b.visit("#/history?" + filter)
		b.await("location.hash.endsWith(%q) && document.querySelector('#history details').open", filter)
		b.awaitFound(want...)
	}
	b.visit("#/history?state=lost")
	b.see("#history-progress", "is not a state")

	b.press("4", "/", release(4711), kb.Enter)
	b.see(ticket(release(4711)), "Cancelled")
}
