package proxy_test

import (
	"bufio"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"
	"strings"
	"testing"

	st "github.com/inturn-gateway/inturn/cmd/internal/server/servertest"
	"github.com/inturn-gateway/inturn/events/redact"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/api"
)

const feedSecret = "the-secret-of-the-feed"

// startFeed adds the target feed, whose reads are allowed.
func startFeed(t *testing.T, settings string, handler http.HandlerFunc) *st.Gateway {
	t.Helper()
	return startFeedWith(t, "", settings, handler)
}

// startFeedWith gives the target further keys, each with a comma after it.
func startFeedWith(t *testing.T, keys, settings string, handler http.HandlerFunc) *st.Gateway {
	t.Helper()
	feed := httptest.NewServer(handler)
	t.Cleanup(feed.Close)
	g := st.New(t, settings)
	t.Setenv("FEED_TOKEN", feedSecret)
	editConfig(t, g, "targets:\n", fmt.Sprintf("targets:\n  feed: {%s url: %q, max_body: 16MiB, credential: {bearer: {env: FEED_TOKEN}}}\n", keys, feed.URL),
		"actions:\n", "actions:\n  look: {target: feed, match: GET /, read: true, approval: allow}\n  put: {target: feed, match: PUT /, approval: allow}\n")
	if err := g.Start(); err != nil {
		t.Fatal(err)
	}
	return g
}

func editConfig(t *testing.T, g *st.Gateway, oldNew ...string) {
	t.Helper()
	text, err := os.ReadFile(g.Path("inturn.yaml"))
	if err == nil {
		err = os.WriteFile(g.Path("inturn.yaml"), []byte(strings.NewReplacer(oldNew...).Replace(string(text))), 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, g *st.Gateway, path string) *http.Response {
	t.Helper()
	request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, g.URL+"/t/feed"+path, nil)
	request.Header.Set("X-Api-Key", st.Token(st.AgentA))
	request.Header.Set("Accept-Encoding", "identity") // or the transport would decode the answer
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { response.Body.Close() })
	return response
}

func ticketOf(g *st.Gateway, header http.Header, wait string) api.Ticket {
	return st.OK[api.Ticket](g, st.Reviewer, "GET /v1/tickets/"+header.Get("Inturn-Ref")+"?wait="+wait, "")
}

// watch says one line, and stays open.
func watch(w http.ResponseWriter, r *http.Request) {
	fmt.Fprintln(w, "token", feedSecret)
	_ = http.NewResponseController(w).Flush()
	<-r.Context().Done()
}

func TestAReadOfAnySizeIsPassedOnRedacted(t *testing.T) {
	g := startFeed(t, "limits: {result_bytes: 128KiB}", func(w http.ResponseWriter, r *http.Request) {
		lines, _ := strconv.Atoi(r.FormValue("lines"))
		text, out := strings.Repeat("some text and "+feedSecret+"\n", lines), io.Writer(w)
		switch r.URL.Path {
		case "/sized":
			w.Header().Set("Content-Length", strconv.Itoa(len(text)))
		case "/gzip":
			w.Header().Set("Content-Encoding", "gzip")
			packed := gzip.NewWriter(w)
			defer packed.Close()
			out = packed
		}
		_, _ = io.WriteString(out, text)
	})
	for _, path := range []string{"/sized", "/chunked", "/gzip"} {
		for _, lines := range []int{1, 3000, 20_000} {
			got := g.Call(st.AgentA, fmt.Sprint("GET /t/feed", path, "?lines=", lines), "")
			if want := strings.Repeat("some text and "+redact.Marker+"\n", lines); got.Status != 200 || strings.ReplaceAll(got.Body, "*", "") != want {
				t.Fatalf("%s with %d lines: %d, %d bytes: %.100q", path, lines, got.Status, len(got.Body), got.Body)
			}
			ticket := ticketOf(g, got.Header, "0s")
			r := ticket.Result
			if ticket.State != lanes.Succeeded || !r.Redacted || r.Length != int64(len(got.Body)) || r.SHA256 != fmt.Sprintf("%x", sha256.Sum256([]byte(got.Body))) ||
				*r.Body != got.Body[:min(len(got.Body), 64<<10)] {
				t.Errorf("%s with %d lines: the ticket is %s with %d of %d bytes, %+v", path, lines, ticket.State, len(*r.Body), len(got.Body), r)
			}
		}
	}
}

func TestAnAnswerThatBreaksOffAbortsTheConnection(t *testing.T) {
	opened := make(chan struct{})
	g := startFeed(t, "", func(w http.ResponseWriter, _ *http.Request) {
		_ = http.NewResponseController(w).Flush()
		<-opened
		panic(http.ErrAbortHandler)
	})
	response := open(t, g, "/")
	close(opened)
	if _, err := io.ReadAll(response.Body); err == nil {
		t.Error("the answer looks whole")
	}
	if ticket := ticketOf(g, response.Header, "20s"); !ticket.Result.Truncated {
		t.Errorf("the ticket has %+v", ticket.Result)
	}
}

func TestAWatchEnds(t *testing.T) {
	for why, end := range map[string]func(*testing.T, *st.Gateway, *http.Response){
		"hung up": func(_ *testing.T, _ *st.Gateway, r *http.Response) { r.Body.Close() },
		"revoked": func(t *testing.T, g *st.Gateway, _ *http.Response) {
			editConfig(t, g, fmt.Sprintf("%x", sha256.Sum256([]byte(st.Token(st.AgentA)))), strings.Repeat("0", 64))
			g.Reload()
		},
		"draining": func(_ *testing.T, g *st.Gateway, _ *http.Response) { g.Call(st.Reviewer, "POST /v1/drain", "{}") },
		"stopping": func(t *testing.T, g *st.Gateway, _ *http.Response) {
			if err := g.Stop(); err != nil || g.Start() != nil {
				t.Fatal("no restart:", err)
			}
		},
	} {
		t.Run(why, func(t *testing.T) {
			g := startFeed(t, "", watch)
			response := open(t, g, "/pods?watch=true")
			body := bufio.NewReader(response.Body)
			if line, err := body.ReadString('\n'); line != "token "+redact.Marker+"\n" {
				t.Fatalf("got %q, %v", line, err)
			}
			if state := ticketOf(g, response.Header, "0s").State; state != lanes.Dispatched {
				t.Errorf("an open watch is %s", state)
			}
			end(t, g, response)
			if _, err := io.ReadAll(body); err == nil {
				t.Error("the answer looks whole")
			}
			if ticket := ticketOf(g, response.Header, "20s"); !strings.Contains(ticket.Detail, why) {
				t.Errorf("the ticket is %s: %s", ticket.State, ticket.Detail)
			}
		})
	}
}

func TestAStreamOutlastsTheTimeout(t *testing.T) {
	timedOut := make(chan struct{})
	g := startFeed(t, "", func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/silent" {
			<-r.Context().Done()
			return
		}
		_ = http.NewResponseController(w).Flush()
		<-timedOut
		fmt.Fprint(w, "late")
	})
	editConfig(t, g, "max_body:", "timeout: 1s, max_body:")
	g.Reload()
	stream := open(t, g, "/watch")
	if silent := open(t, g, "/silent"); silent.StatusCode != http.StatusBadGateway {
		t.Errorf("a read without an answer got %d", silent.StatusCode)
	}
	close(timedOut)
	if body, err := io.ReadAll(stream.Body); err != nil || string(body) != "late" {
		t.Errorf("got %q, %v", body, err)
	}
}

func TestStreamsHaveALimitOfTheirOwn(t *testing.T) {
	g := startFeed(t, "limits: {streams_per_agent: 2, reads_per_target: 2}", func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/watch" {
			watch(w, r)
		}
	})
	for i, want := range []int{200, 200, 429} {
		if got := open(t, g, "/watch").StatusCode; got != want {
			t.Fatalf("watch %d got %d, want %d", i+1, got, want)
		}
	}
	if got := open(t, g, "/short").StatusCode; got != 200 {
		t.Errorf("a short read beside the watches got %d", got)
	}
}

func TestMaxBodyRaisesTheLimitOfItsTarget(t *testing.T) {
	g := startFeed(t, "", func(w http.ResponseWriter, r *http.Request) {
		n, _ := io.Copy(io.Discard, r.Body)
		fmt.Fprint(w, n)
	})
	body := strings.Repeat("\xff", api.MaxUploadBytes)
	if got := g.Call(st.AgentA, "PUT /t/feed/", body); got.Body != strconv.Itoa(len(body)) {
		t.Errorf("got %d %s", got.Status, got.Body)
	}
	st.WantProblem(t, g.Call(st.AgentA, "PUT /t/docs/notes/1", body[:api.MaxBodyBytes+1]), 413, "max_body")
}

func TestA401OffersBasicAuthentication(t *testing.T) {
	got := st.Start(t, "").Call("", "GET /t/docs/files/a", "", "User-Agent: git/2.39.5")
	if offers := strings.Join(got.Header.Values("WWW-Authenticate"), ", "); got.Status != 401 || !strings.Contains(offers, "Basic ") ||
		!strings.HasPrefix(got.Header.Get("Content-Type"), "text/plain") {
		t.Errorf("got %d %v", got.Status, got.Header)
	}
}

func TestATargetsPatternsHoldForReadsThatNobodyReviews(t *testing.T) {
	const item = `{"key": "k_123"}, `
	g := startFeedWith(t, `redact: '"key": "(\w+)',`, "limits: {result_bytes: 64KiB}", func(w http.ResponseWriter, r *http.Request) {
		items, _ := strconv.Atoi(r.FormValue("items"))
		w.Header().Set("Content-Length", strconv.Itoa(items*len(item)))
		w.Header().Set("X-Item", item)
		_, _ = io.WriteString(w, strings.Repeat(item, items))
	})
	for _, items := range []int{1, 20_000} {
		got := g.Call(st.AgentA, fmt.Sprint("GET /t/feed/?items=", items), "")
		if kept := ticketOf(g, got.Header, "0s").Result; got.Body != strings.Repeat(`{"key": "[redacted]"}, `, items) ||
			!strings.Contains(got.Header.Get("X-Item"), "k_123") || !kept.Redacted || strings.Contains(*kept.Body, "k_123") {
			t.Errorf("%d items: %d %v %.100q", items, got.Status, got.Header, got.Body)
		}
	}
	if got := g.Call(st.AgentA, "PUT /t/feed/a?items=1", ""); got.Body != item {
		t.Errorf("a write was answered %d %q", got.Status, got.Body)
	}
}
