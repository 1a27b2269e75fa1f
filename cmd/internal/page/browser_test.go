package page_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/go-json-experiment/json"

	"github.com/inturn-gateway/inturn/harness/rig"
)

// One Chromium serves the whole package. Each tab has cookies and storage of its own.
var (
	closeBrowser = func() {}
	startBrowser = sync.OnceValues(func() (context.Context, error) {
		path, err := findBrowser()
		if err != nil {
			return nil, err
		}
		options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.DisableGPU,
			chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
			// The browser's own toolbar costs more to start, in each window, than the page does.
			chromedp.Flag("disable-features", "Translate,InitialWebUI,WebUIReloadButton,WebUIOmniboxPopup,WebUIOmniboxAimPopup"),
			chromedp.Flag("no-sandbox", os.Geteuid() == 0))
		allocator, stop := chromedp.NewExecAllocator(context.Background(), options...)
		browser, cancel := chromedp.NewContext(allocator)
		closeBrowser = func() { cancel(); stop() }
		return browser, chromedp.Do(browser)
	})
)

func TestMain(m *testing.M) {
	defer func() { closeBrowser() }()
	m.Run()
}

func findBrowser() (path string, err error) {
	for _, name := range []string{"google-chrome", "chromium-browser", "chromium"} {
		if path, err = exec.LookPath(name); err == nil {
			break
		}
	}
	return path, err
}

// need skips a test that lacks something, except in CI, where that would hide a failure.
func need(t testing.TB, err error, fix string) {
	t.Helper()
	if err != nil && os.Getenv("CI") == "" {
		t.Skipf("%v; %s", err, fix)
	}
	check(t, err)
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// tab is a browser window, driven by real mouse and key events.
type tab struct {
	t   testing.TB
	ctx context.Context
}

// newTab fails the test if a script throws or breaks the content security policy.
func newTab(t testing.TB) *tab {
	t.Helper()
	_, err := findBrowser()
	need(t, err, "install Chromium")
	browser, err := startBrowser()
	check(t, err)
	ctx, cancel := chromedp.NewContext(browser, chromedp.WithNewBrowserContext())
	messages := chromedp.Console(ctx)
	var reading sync.WaitGroup
	reading.Go(func() {
		for message, err := range messages {
			if said := fmt.Sprint(message); err == nil && !strings.Contains(said, "Failed to load resource") && !strings.Contains(said, "[DOM]") {
				t.Errorf("the browser's console: %s", said)
			}
		}
	})
	t.Cleanup(func() { cancel(); reading.Wait() })
	b := &tab{t, ctx}
	b.resize(desktop)
	return b
}

func (b *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, rig.Patience)
	defer cancel()
	check(b.t, chromedp.Do(ctx, steps...))
}

func evaluate[T any](b *tab, format string, args ...any) T {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, rig.Patience)
	defer cancel()
	value, err := chromedp.Run(ctx, chromedp.Evaluate[T](fmt.Sprintf(format, args...), chromedp.EvalAwaitPromise))
	check(b.t, err)
	return value
}

// await waits until an expression is true. It outlasts a reload of the page.
func (b *tab) await(format string, args ...any) {
	b.t.Helper()
	expression := fmt.Sprintf(format, args...)
	if err := rig.Await(b.ctx, expression, func() (bool, error) {
		met, _ := chromedp.Run(b.ctx, chromedp.Evaluate[bool]("Boolean("+expression+")"))
		return met, nil
	}); err != nil {
		b.t.Fatalf("%v; the page says: %.3000s", err, strings.Join(strings.Fields(b.text("body")), " "))
	}
}

// see waits until an element is visible and shows each of the texts.
func (b *tab) see(selector string, texts ...string) {
	b.t.Helper()
	b.await("document.querySelector(%q)?.checkVisibility({visibilityProperty: true})", selector)
	for _, text := range texts {
		b.await("document.querySelector(%q)?.innerText.includes(%q)", selector, text)
	}
}

func (b *tab) text(selector string) string {
	b.t.Helper()
	return evaluate[string](b, "document.querySelector(%q).innerText", selector)
}

type box struct{ X, Y, Width, Height float64 }

func (b *tab) box(selector string) box {
	b.t.Helper()
	return evaluate[box](b, `(r => ({X: r.x, Y: r.y, Width: r.width, Height: r.height}))(document.querySelector(%q).getBoundingClientRect())`, selector)
}

// point moves the mouse to the middle of an element, and returns where that is.
func (b *tab) point(selector string) (x, y float64) {
	b.t.Helper()
	b.see(selector)
	evaluate[chromedp.Void](b, `document.querySelector(%q).scrollIntoView({block: "nearest", inline: "nearest"})`, selector)
	at := b.box(selector)
	x, y = at.X+at.Width/2, at.Y+at.Height/2
	b.do(chromedp.MouseEvent("mouseMoved", x, y))
	return x, y
}

// click aims again if the element moved before the pointer got there, as a person would.
func (b *tab) click(selector string) {
	b.t.Helper()
	var x, y float64
	check(b.t, rig.Await(b.ctx, "the pointer on "+selector, func() (bool, error) {
		x, y = b.point(selector)
		return evaluate[bool](b, "document.querySelector(%q).matches(':hover:not(:disabled)')", selector), nil
	}))
	b.do(chromedp.MouseClickXY(x, y))
}

// press sends a key's text with its going down, as a keyboard does. chromedp.KeyEvent sends it apart,
// so that it is typed even when the page has taken the key for a shortcut.
func (b *tab) press(keys ...string) {
	b.t.Helper()
	for _, key := range strings.Join(keys, "") {
		b.hold(key, 0)
	}
}

// hold presses a key for so long that it repeats.
func (b *tab) hold(key rune, repeats int) {
	b.t.Helper()
	strokes := kb.Encode(key)
	down, up := *strokes[0], *strokes[len(strokes)-1]
	down.Text = strokes[1].Text
	again := down
	again.AutoRepeat = new(true)
	for _, stroke := range slices.Concat([]input.DispatchKeyEventParams{down}, slices.Repeat([]input.DispatchKeyEventParams{again}, repeats), []input.DispatchKeyEventParams{up}) {
		_, err := chromedp.Call(b.ctx, input.DispatchKeyEvent, stroke)
		check(b.t, err)
	}
}

// confirm types into the open dialog and submits it.
func (b *tab) confirm(keys ...string) {
	b.t.Helper()
	b.see("dialog")
	b.press(append(slices.Clip(keys), kb.Enter)...)
	b.await("!document.querySelector('dialog').open")
}

func (b *tab) awaitFocus(selector string) {
	b.t.Helper()
	b.await("document.activeElement.matches(%q)", selector)
}

func (b *tab) setOffline(offline bool) {
	b.t.Helper()
	_, err := chromedp.Call(b.ctx, network.EmulateNetworkConditionsByRule, network.EmulateNetworkConditionsByRuleParams{
		MatchedNetworkConditions: []*network.Conditions{{Offline: offline, DownloadThroughput: -1, UploadThroughput: -1}},
	})
	check(b.t, err)
	_, err = chromedp.Call(b.ctx, network.OverrideNetworkState, network.OverrideNetworkStateParams{
		Offline: offline, DownloadThroughput: -1, UploadThroughput: -1,
	})
	check(b.t, err)
}

// visit goes to a URL of the page, as a link does.
func (b *tab) visit(fragment string) {
	b.t.Helper()
	evaluate[chromedp.Void](b, "location.hash = %q", fragment)
}

// open shows a ticket, and waits until it has been there for long enough to be decided.
func (b *tab) open(ref string) {
	b.t.Helper()
	b.visit("#/tickets/" + ref)
	b.settled(ref)
}

func (b *tab) settled(ref string) {
	b.t.Helper()
	b.await("document.querySelector(%q)", ticket(ref)+"[data-state] .go:not(.settling)")
}

// texts returns the text of each element that a selector matches.
func (b *tab) texts(selector string) []string {
	b.t.Helper()
	return evaluate[[]string](b, "[...document.querySelectorAll(%q)].map(e => e.textContent)", selector)
}

func (b *tab) absent(selector string) {
	b.t.Helper()
	b.await("![...document.querySelectorAll(%q)].some(e => e.checkVisibility({visibilityProperty: true}))", selector)
}

// sibling opens another window of the same browser, which shares its cookies and storage.
func (b *tab) sibling(url string) *tab {
	b.t.Helper()
	ctx, cancel := chromedp.NewContext(b.ctx, chromedp.WithNewWindow(true))
	b.t.Cleanup(cancel)
	check(b.t, chromedp.Do(ctx))
	other := &tab{b.t, ctx}
	other.do(chromedp.EmulateViewport(desktop.width, desktop.height), chromedp.Navigate(url))
	return other
}

type screen struct{ width, height int64 }

var desktop, phone = screen{1280, 800}, screen{360, 740}

func (b *tab) resize(to screen) {
	b.t.Helper()
	b.do(chromedp.EmulateViewport(to.width, to.height))
}

// Selectors for the open ticket, for a ticket's row and for a lane's heading.
func ticket(ref string) string { return `article[data-ref="` + ref + `"]` }
func row(ref string) string    { return `.side:not([hidden]) .row[data-ref="` + ref + `"]` }
func lane(name string) string  { return `[data-lane="` + name + `"]` }

type point struct{ X, Y float64 }

func (b box) middle() point { return point{b.X + b.Width/2, b.Y + b.Height/2} }

func (b *tab) navigate(url string) { b.do(chromedp.Navigate(url)) }

func (b *tab) evaluate(expression string, into any) {
	b.t.Helper()
	check(b.t, json.Unmarshal([]byte(evaluate[string](b, "Promise.resolve(%s).then(value => JSON.stringify(value ?? null))", expression)), into))
}

func (b *tab) clickAt(at point, times int) {
	for i := range times {
		b.do(chromedp.MouseClickXY(at.X, at.Y, chromedp.ClickCount(i+1)))
	}
}

func (b *tab) tap(at point) {
	b.t.Helper()
	for _, touch := range []input.DispatchTouchEventParams{
		{Type: "touchStart", TouchPoints: []*input.TouchPoint{{X: at.X, Y: at.Y}}},
		{Type: "touchEnd", TouchPoints: []*input.TouchPoint{}},
	} {
		_, err := chromedp.Call(b.ctx, input.DispatchTouchEvent, touch)
		check(b.t, err)
	}
}

// scroll avoids a delta of 0, which the client would leave out and the browser requires.
func (b *tab) scroll(at point, by int) {
	b.t.Helper()
	_, err := chromedp.Call(b.ctx, input.DispatchMouseEvent, input.DispatchMouseEventParams{Type: "mouseWheel", X: at.X, Y: at.Y, DeltaX: 1, DeltaY: float64(by | 1)})
	check(b.t, err)
}
