package page_test

import (
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/inturn-gateway/inturn/harness/rig"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/api"
)

// proxy stands between a browser and the gateway. Its address outlasts a restart of the gateway.
type proxy struct {
	URL       string
	gateway   atomic.Pointer[url.URL]
	intercept atomic.Pointer[func(http.ResponseWriter, *http.Request) (handled bool)]
}

func (d *desk) startProxy() *proxy {
	p := new(proxy)
	p.follow(d)
	forward := &httputil.ReverseProxy{
		Rewrite:      func(r *httputil.ProxyRequest) { r.SetURL(p.gateway.Load()); r.Out.Host = r.In.Host },
		ErrorLog:     log.New(io.Discard, "", 0),
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) },
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if intercept := p.intercept.Load(); intercept == nil || !(*intercept)(w, r) {
			forward.ServeHTTP(w, r)
		}
	}))
	d.t.Cleanup(server.Close)
	p.URL = server.URL
	return p
}

func (p *proxy) follow(d *desk) {
	address, err := url.Parse(d.URL)
	check(d.t, err)
	p.gateway.Store(address)
}

// delay holds the requests whose URL has this part until release is called, and counts them.
func (p *proxy) delay(part string) (held *atomic.Int32, release func()) {
	held, released := new(atomic.Int32), make(chan struct{})
	p.intercept.Store(new(func(_ http.ResponseWriter, r *http.Request) bool {
		if strings.Contains(r.RequestURI, part) {
			held.Add(1)
			<-released
		}
		return false
	}))
	return held, sync.OnceFunc(func() { close(released) })
}

// refuse answers the requests whose URL has this part with a 503.
func (p *proxy) refuse(part string) {
	p.intercept.Store(new(func(w http.ResponseWriter, r *http.Request) bool {
		refused := strings.Contains(r.RequestURI, part)
		if refused {
			http.Error(w, "upstream unavailable", http.StatusServiceUnavailable)
		}
		return refused
	}))
}

func TestALostConnectionTurnsDecisionsOffUntilThePageHasCaughtUp(t *testing.T) {
	d := newDesk(t)
	d.write("A", "B")
	b := d.browse(lead)
	b.open(release(1))
	before := b.box(".go")
	b.setOffline(true)
	b.see("#banner", "Disconnected since ")
	b.await("[...document.querySelectorAll('.buttons button, #gateway-action')].every(button => button.disabled)")
	equal(t, b.box(".go"), before)
	b.press("a")
	b.see("dialog", "Decisions are off")
	b.press(kb.Escape)
	b.click("#sign-out")
	b.see("#toast", "You are still signed in.")

	d.approve(release(1))
	b.setOffline(false)
	b.see(ticket(release(1)), "Succeeded")
	b.press("n")
	b.click(ticket(release(2)) + " .go")
	d.wantArrivals("release-prod", 1, 2)
}

func TestACallThatHangsOrFailsSaysSo(t *testing.T) {
	d := newDesk(t)
	d.flood(110, func(int) api.Request { return post("/write", "{}") })
	p := d.startProxy()
	b := d.browseAt(p.URL, d.Token(lead))
	held, letThrough := p.delay("/approve")
	defer letThrough()
	b.open(release(1))
	b.press("aa")
	b.see(".pane > footer", "Approving…", "The gateway has not answered yet.")
	letThrough()
	b.see(".headline", "Succeeded")
	b.absent(".pane .error")
	equal(t, held.Load(), 1)

	p.refuse("/ui/ticket")
	b.press("j")
	b.see(ticket(release(2)), "This ticket cannot be shown", "HTTP 503")
	b.absent(".go")
	b.press("3")
	b.see("#earlier-events")
	p.refuse("cursor=0")
	b.click("#earlier-events")
	b.see("#toast", "The gateway could not be reached (HTTP 503).")
}

func TestADoubleClickOnASlowLinkSignsInOnce(t *testing.T) {
	d := newDesk(t)
	p := d.startProxy()
	held, letThrough := p.delay("/ui/session")
	defer letThrough()
	b := newTab(t)
	b.do(chromedp.Navigate(p.URL + strings.TrimPrefix(d.link(lead), d.URL)))
	x, y := b.point("#sign-in")
	b.do(chromedp.MouseClickXY(x, y), chromedp.MouseClickXY(x, y, chromedp.ClickCount(2)))
	check(t, rig.Await(t.Context(), "the sign-in", func() (bool, error) { return held.Load() > 0, nil }))
	letThrough()
	b.see("#reviewer", lead)
	equal(t, held.Load(), 1)
}

func TestASignInSurvivesARestart(t *testing.T) {
	d := newDesk(t)
	d.write("A")
	p := d.startProxy()
	b := d.browseAt(p.URL, d.Token(onCall))
	b.open(release(1))
	d.Kill()
	b.see("#banner", "Disconnected")
	check(t, d.Start(t.Context()))
	p.follow(d)
	b.click(".go")
	b.see(".headline", "Succeeded")
	got := d.ticket(release(1))
	equal(t, []any{got.State, got.Decision.By}, []any{lanes.Succeeded, onCall})
}
