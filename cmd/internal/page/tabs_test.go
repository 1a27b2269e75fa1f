package page_test

import (
	"testing"

	"github.com/chromedp/chromedp"
)

func TestAHiddenTabGivesUpItsConnectionWhileAnotherHasOne(t *testing.T) {
	d := newDesk(t)
	first := d.browse(lead)
	ctx, cancel := chromedp.NewContext(first.ctx, chromedp.WithNewWindow(false))
	defer cancel()
	check(t, chromedp.Do(ctx))
	second := &tab{t, ctx}
	second.do(chromedp.Navigate(d.URL))
	second.see("#status", "Live")
	first.see("#banner", "Disconnected")

	second.do(chromedp.Navigate("about:blank"))
	d.write("A")
	first.await(`document.hidden && document.title === "(1) inturn"`)
}
