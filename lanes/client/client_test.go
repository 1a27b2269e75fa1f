package client_test

import (
	"context"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/google/go-cmp/cmp"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/client"
)

// answering returns a client of a server that misbehaves as no gateway can be made to.
func answering(t *testing.T, options client.Options, handler http.HandlerFunc) *client.Client {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	options.URL = server.URL
	return newClient(t, options)
}

func newClient(t *testing.T, options client.Options) *client.Client {
	t.Helper()
	c, err := client.New(options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(c.Close)
	return c
}

func TestNewChecksItsOptions(t *testing.T) { // New makes no connection
	for options, want := range map[client.Options]string{
		{}:                                "",
		{URL: "HTTP://LocalHost:1/\r\n"}:  "",
		{URL: "http://[::1]:1"}:           "",
		{URL: "https://gateway.example"}:  "",
		{URL: "unix:///data/inturn.sock"}: "",
		{URL: "http://gateway.example", AllowCleartext: true}: "",

		{URL: "http://gateway.example"}:                      "unencrypted",
		{URL: "http://127.0.0.1.example"}:                    "unencrypted",
		{URL: "127.0.0.1:7442"}:                              "must look like",
		{URL: "unix://"}:                                     "must look like",
		{URL: "nats://127.0.0.1:7443"}:                       "must look like",
		{URL: "https://a:hunter2@gateway.example"}:           "no user",
		{URL: "https://gateway.example", CAFile: "missing"}:  "INTURN_CA",
		{URL: "https://gateway.example", CAFile: os.DevNull}: "no PEM certificate",
		{Token: "hunter2\nmore"}:                             "line break",
		{Session: "a\nb"}:                                    "INTURN_SESSION",
	} {
		_, err := client.New(options)
		if said := fmt.Sprint(err); (err == nil) != (want == "") || !strings.Contains(said, want) || strings.Contains(said, "hunter2") {
			t.Errorf("%+v: got %v, want %q", options, err, want)
		}
	}
}

func TestSubmitSendsJSONAndHeadersAsGiven(t *testing.T) {
	const body = "{ \"z\":1.0,\r\n\t\"a\" : [9007199254740993, \"\\u00e9\\/<\"] }"
	process := events.Process{PID: 7, Executable: "/bin/é🙂\x7f"}
	options := client.Options{Token: "\ufefft0ken\r\n", Session: "s1", Process: &process}
	c := answering(t, options, func(w http.ResponseWriter, r *http.Request) {
		var request api.Request
		if err := json.UnmarshalRead(r.Body, &request); err != nil || string(request.JSON) != body {
			t.Errorf("the body arrived as %q, %v", request.JSON, err)
		}
		var claimed events.Process
		claim := r.Header.Get(api.ProcessHeader)
		if err := json.Unmarshal([]byte(claim), &claimed); err != nil || claimed != process || strings.ContainsAny(claim, "é🙂") {
			t.Errorf("the process arrived as %s, %v", claim, err)
		}
		got := []string{r.Header.Get("Authorization"), r.Header.Get(api.SessionHeader), r.URL.RequestURI()}
		if diff := cmp.Diff([]string{"Bearer t0ken", "s1", "/v1/tickets?join=true"}, got); diff != "" {
			t.Error(diff)
		}
		fmt.Fprint(w, `{}`)
	})
	for _, target := range []string{"docs", ""} {
		if _, err := c.Submit(t.Context(), &api.Request{Target: target, JSON: []byte(body)}, client.SubmitOptions{JoinRepeat: true}); err != nil {
			t.Error(err)
		}
	}
}

func TestBadInputIsNotSent(t *testing.T) {
	c := answering(t, client.Options{}, func(_ http.ResponseWriter, r *http.Request) { t.Errorf("%s was sent", r.URL) })
	submit := func(request api.Request) error {
		_, err := c.Submit(t.Context(), &request, client.SubmitOptions{})
		return err
	}
	_, badRef := c.Ticket(t.Context(), "a:1/approve", 0)
	for name, err := range map[string]error{
		"JSON that adds a field": submit(api.Request{JSON: []byte(`{},"read":true`)}),
		"a command not in UTF-8": submit(api.Request{Command: "\xff"}),
		"a ref with a path":      badRef,
		"an empty name":          c.RevokeToken(t.Context(), ""),
		"a dot for a lane":       c.Pause(t.Context(), "..", api.Reasoned{}),
	} {
		if err == nil || api.AsProblem(err).Status != http.StatusBadRequest {
			t.Errorf("%s: got %v, want a 400", name, err)
		}
	}
}

func TestSubmitIsSentOnce(t *testing.T) {
	for name, test := range map[string]struct {
		answer http.HandlerFunc
		lost   bool
	}{
		"a redirect":       {answer: http.RedirectHandler("/elsewhere", http.StatusTemporaryRedirect).ServeHTTP},
		"a dropped answer": {answer: func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }, lost: true},
		"a proxy's 504":    {answer: func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusGatewayTimeout) }, lost: true},
	} {
		var sent atomic.Int32
		c := answering(t, client.Options{}, func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path != "/healthz" {
				sent.Add(1)
				test.answer(w, r)
			}
		})
		if err := c.Health(t.Context()); err != nil { // net/http repeats requests only on a used connection
			t.Fatal(err)
		}
		_, err := c.Submit(t.Context(), &api.Request{Key: "k"}, client.SubmitOptions{})
		broken, ok := errors.AsType[*client.ConnectionError](err)
		if err == nil || sent.Load() != 1 || (ok && broken.MayHaveArrived) != test.lost {
			t.Errorf("%s: sent %d times, with %#v", name, sent.Load(), err)
		}
	}
}

func TestPrivateCA(t *testing.T) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer server.Close()
	err := newClient(t, client.Options{URL: server.URL}).Health(t.Context())
	if broken, ok := errors.AsType[*client.ConnectionError](err); !ok || broken.MayHaveArrived || !strings.Contains(err.Error(), "INTURN_CA") {
		t.Errorf("an unknown authority gave %v", err)
	}

	caFile := filepath.Join(t.TempDir(), "ca.pem")
	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	if err := os.WriteFile(caFile, []byte("\ufeff"+strings.ReplaceAll(string(certificate), "\n", "\r\n")), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := newClient(t, client.Options{URL: server.URL, CAFile: caFile}).Health(t.Context()); err != nil {
		t.Error(err)
	}
}

func TestWaitSitsOutWhatIsTemporary(t *testing.T) {
	problem := func(status int) func(http.ResponseWriter) {
		return func(w http.ResponseWriter) {
			w.WriteHeader(status)
			_ = json.MarshalWrite(w, api.Errorf(status, "no"))
		}
	}
	steps := []func(http.ResponseWriter){
		func(http.ResponseWriter) { panic(http.ErrAbortHandler) },
		problem(http.StatusServiceUnavailable),
		func(w http.ResponseWriter) { fmt.Fprint(w, `{"state": "approved"}`) },
		problem(http.StatusUnauthorized),
	}
	var step atomic.Int32
	c := answering(t, client.Options{}, func(w http.ResponseWriter, _ *http.Request) { steps[step.Add(1)-1](w) })
	var heard []string
	last, err := c.Wait(t.Context(), "a:1", client.WaitOptions{
		Progress: func(ticket api.Ticket) { heard = append(heard, string(ticket.State)) },
		Retrying: func(error) { heard = append(heard, "retrying") },
	})
	if err == nil || api.AsProblem(err).Status != http.StatusUnauthorized || last.State != lanes.Approved {
		t.Errorf("got %q, %v; want the last state and the 401", last.State, err)
	}
	if diff := cmp.Diff([]string{"retrying", "retrying", "approved"}, heard); diff != "" {
		t.Error(diff)
	}
}

func TestWaitEndsWithItsContext(t *testing.T) {
	c := newClient(t, client.Options{URL: "unix://" + filepath.Join(t.TempDir(), "none")})
	ctx, cancel := context.WithCancel(t.Context())
	_, err := c.Wait(ctx, "a:1", client.WaitOptions{Retrying: func(err error) {
		if _, ok := errors.AsType[*net.OpError](err); !ok {
			t.Errorf("sat out %v, want the failure to dial", err)
		}
		cancel()
	}})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
