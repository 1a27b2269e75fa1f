package http_test

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/inturn-gateway/inturn/channels"
	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/harness/channeltest"
)

func upload(f *channeltest.Fixture, size int) channels.Dispatch {
	d := f.Write()
	d.Call.Body = bytes.Repeat([]byte("x"), size)
	return d
}

// The target reads nothing until the timeout, so most of the body waits in the gateway's kernel.
func TestTimedOutWriteIsNotDeliveredLater(t *testing.T) {
	const size = 1 << 20
	listener := channeltest.Listen(t)
	f := channeltest.New(t, "timeout: 500ms, url: http://"+listener.Addr().String())
	channeltest.WantSent(t, f.Attempt(upload(f, size)), events.Unknown, "timeout")

	peer := channeltest.Must(listener.Accept())
	defer peer.Close()
	if n, err := io.Copy(io.Discard, peer); n >= size || !errors.Is(err, syscall.ECONNRESET) {
		t.Errorf("after the timeout the target read %d bytes and then %v; want part of the call and a reset", n, err)
	}
}

func TestPermitIsAskedAtEachWrite(t *testing.T) {
	web := channeltest.StartHTTP(t)
	f := channeltest.New(t, "url: "+web.URL)
	allowing := func(writes int32) channels.Dispatch {
		var asked atomic.Int32
		d := upload(f, 1<<20)
		d.Permit = func() error {
			if asked.Add(1) > writes {
				return errors.New("the lease has run out")
			}
			return nil
		}
		return d
	}
	channeltest.WantUnsent(t, f.Attempt(allowing(0)), "the lease has run out")
	channeltest.WantSent(t, f.Attempt(allowing(1)), events.Unknown, "the lease has run out")
	channeltest.WantSent(t, f.Attempt(allowing(1<<20)), events.Succeeded, "")
	channeltest.WantUnsent(t, f.Attempt(allowing(0)), "the lease has run out") // on the kept connection
}

func TestRefusalOfAnUnreadUploadIsKept(t *testing.T) {
	listener := channeltest.Listen(t)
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
	f := channeltest.New(t, "url: http://"+listener.Addr().String())
	d := upload(f, 1<<20)
	for range 200 {
		e := f.Attempt(d)
		channeltest.WantSent(t, e, events.Failed, "413")
		channeltest.WantEqual(t, "body", string(e.Result.Body), "big")
	}
}
