package socket_test

import (
	"fmt"
	"io"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/inturn-gateway/inturn/channels/socket"
	"github.com/inturn-gateway/inturn/harness/channeltest"
)

func TestSocketClosesPlainlyBetweenCalls(t *testing.T) {
	listener := channeltest.Listen(t)
	s := channeltest.Must(socket.Dial(t.Context(), listener.Addr().String()))
	peer := channeltest.Must(listener.Accept())
	defer peer.Close()
	s.Begin(nil)
	channeltest.Must(fmt.Fprint(s, "call"))
	s.End()
	channeltest.Check(s.Close())
	got, err := io.ReadAll(peer)
	channeltest.WantEqual(t, "read", fmt.Sprintf("%s, %v", got, err), "call, <nil>")
}

type closable struct{ closed atomic.Bool }

func (c *closable) Close() { c.closed.Store(true) }

func TestPoolClosesWhatStaysIdle(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p, older, newer := &socket.Pool[*closable]{Keep: time.Minute}, &closable{}, &closable{}
		closedAfter := func(d time.Duration) []bool {
			time.Sleep(d)
			synctest.Wait()
			return []bool{older.closed.Load(), newer.closed.Load()}
		}
		p.Put(older)
		channeltest.WantEqual(t, "at 40s", closedAfter(40*time.Second), []bool{false, false})
		p.Put(newer)
		channeltest.WantEqual(t, "at 60s", closedAfter(20*time.Second), []bool{true, false})
		channeltest.WantEqual(t, "at 100s", closedAfter(40*time.Second), []bool{true, true})
	})
}
