package channels

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/inturn-gateway/inturn/events"
)

func listening(t *testing.T) net.Listener {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	t.Cleanup(func() { listener.Close() })
	return listener
}

func (f *fixture) upload(size int) Dispatch {
	d := f.write()
	d.Call.Body = bytes.Repeat([]byte("x"), size)
	return d
}

// The target reads nothing until the timeout, so most of the body waits in the gateway's kernel.
func TestTimedOutWriteIsNotDeliveredLater(t *testing.T) {
	const size = 1 << 20
	listener := listening(t)
	f := newFixture(t, "timeout: 500ms, url: http://"+listener.Addr().String())
	wantSent(t, f.send(f.upload(size)), events.Unknown, "timeout")

	peer := must(listener.Accept())
	defer peer.Close()
	if n, err := io.Copy(io.Discard, peer); n >= size || !errors.Is(err, syscall.ECONNRESET) {
		t.Errorf("after the timeout the target read %d bytes and then %v; want part of the call and a reset", n, err)
	}
}

func TestSocketClosesPlainlyBetweenCalls(t *testing.T) {
	listener := listening(t)
	s := must(dial(t.Context(), listener.Addr().String()))
	peer := must(listener.Accept())
	defer peer.Close()
	s.begin(nil)
	must(fmt.Fprint(s, "call"))
	s.end()
	check(s.Close())
	got, err := io.ReadAll(peer)
	wantEqual(t, "read", fmt.Sprintf("%s, %v", got, err), "call, <nil>")
}

func TestPermitIsAskedAtEachWrite(t *testing.T) {
	web := startHTTP(t)
	f := newFixture(t, "url: "+web.URL)
	allowing := func(writes int32) Dispatch {
		var asked atomic.Int32
		d := f.upload(1 << 20)
		d.Permit = func() error {
			if asked.Add(1) > writes {
				return errors.New("the lease has run out")
			}
			return nil
		}
		return d
	}
	wantUnsent(t, f.send(allowing(0)), "the lease has run out")
	wantSent(t, f.send(allowing(1)), events.Unknown, "the lease has run out")
	wantSent(t, f.send(allowing(1<<20)), events.Succeeded, "")
	wantUnsent(t, f.send(allowing(0)), "the lease has run out") // on the kept connection
}

func TestRefusalOfAnUnreadUploadIsKept(t *testing.T) {
	listener := listening(t)
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			_, _ = http.ReadRequest(bufio.NewReader(conn))
			fmt.Fprint(conn, "HTTP/1.1 413 Too Large\r\nContent-Length: 3\r\n\r\nbig")
			conn.Close()
		}
	}()
	f := newFixture(t, "url: http://"+listener.Addr().String())
	d := f.upload(1 << 20)
	for range 200 {
		e := f.send(d)
		wantSent(t, e, events.Failed, "413")
		wantEqual(t, "body", string(e.Result.Body), "big")
	}
}
