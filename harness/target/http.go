package target

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"time"
)

// anyLoopbackPort is where every target listens.
const anyLoopbackPort = "127.0.0.1:0"

// HTTP is a recording HTTP target. It takes any method and path, and until told otherwise answers
// 200 with {"ok":true,"arrival":N}.
type HTTP struct {
	*Recorder
	URL string // such as http://127.0.0.1:40123

	listener net.Listener
	server   *http.Server
}

// StartHTTP starts an HTTP target on a free loopback port.
func StartHTTP() (*HTTP, error) { return startHTTP(acknowledgeRequest, (*HTTP).serveRequest) }

func startHTTP(handler Handler, serve func(*HTTP, http.ResponseWriter, *http.Request)) (*HTTP, error) {
	listener, err := net.Listen("tcp", anyLoopbackPort)
	if err != nil {
		return nil, fmt.Errorf("start the HTTP target: %w", err)
	}
	t := &HTTP{Recorder: newRecorder(handler), URL: "http://" + listener.Addr().String(), listener: listener}
	t.server = &http.Server{
		Handler:           http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { serve(t, w, r) }),
		ReadHeaderTimeout: time.Minute,
		ConnState: func(_ net.Conn, state http.ConnState) {
			if state == http.StateNew {
				t.connected()
			}
		},
	}
	go func() { _ = t.server.Serve(listener) }() // It returns only when Close is called.
	return t, nil
}

// Close stops the target and drops its connections. The arrivals stay readable.
func (t *HTTP) Close() {
	t.stop()
	_ = t.server.Close()
	_ = t.listener.Close() // The server does not know of it until Serve has begun.
}

func (t *HTTP) serveRequest(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		panic(http.ErrAbortHandler)
	}
	writeAnswer(w, t.serve(arrivalOf(r, body)))
}

func arrivalOf(r *http.Request, body []byte) Arrival {
	a := Arrival{Method: r.Method, Path: r.RequestURI, Header: r.Header, Body: body}
	a.stamp(r.Header.Get("Inturn-Lane"), r.Header.Get("Inturn-Ticket"), r.Header.Get("Inturn-Attempt"))
	return a
}

func writeAnswer(w http.ResponseWriter, answer Answer) {
	if answer.Lose {
		panic(http.ErrAbortHandler)
	}
	maps.Copy(w.Header(), answer.Header)
	w.WriteHeader(cmp.Or(answer.Status, http.StatusOK))
	_, _ = w.Write(answer.Body)
}

func acknowledgeRequest(a Arrival) Answer {
	return Answer{
		Header: http.Header{"Content-Type": {"application/json"}},
		Body:   fmt.Appendf(nil, `{"ok":true,"arrival":%d}`, a.Seq),
	}
}
