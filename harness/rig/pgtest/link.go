package pgtest

import (
	"bytes"
	"context"
	"io"
	"net"
	"sync"
	"sync/atomic"
)

// Fault is what a [Link] does to a COMMIT.
type Fault int32

// The faults. Each ends by dropping the client's connection.
const (
	// LoseAnswer lets the database commit.
	LoseAnswer Fault = iota + 1
	// LoseCommit keeps the COMMIT from the database, whose connection stays open.
	LoseCommit
)

// Link passes connections on to a database.
type Link struct {
	// Database is the same database, reached through the link.
	*Database
	// Down, while set, has new connections dropped.
	Down atomic.Bool

	fault  atomic.Int32
	before atomic.Pointer[func()]
}

// Link starts a link that lasts until the test ends.
func (db *Database) Link() *Link {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		db.t.Fatal(err)
	}
	l := &Link{Database: &Database{Addr: listener.Addr().String(), Name: db.Name, t: db.t}}
	var running sync.WaitGroup
	running.Go(func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			running.Go(func() { l.pass(client, db.Addr) })
		}
	})
	db.t.Cleanup(func() {
		_ = listener.Close()
		running.Wait()
	})
	return l
}

// Break applies a fault to the next COMMIT. It calls before, if that is not nil, just before it
// drops the connection.
func (l *Link) Break(fault Fault, before func()) {
	l.before.Store(&before)
	l.fault.Store(int32(fault))
}

func (l *Link) pass(client net.Conn, addr string) {
	defer client.Close()
	if l.Down.Load() {
		return
	}
	server, err := net.Dial("tcp", addr)
	if err != nil {
		return
	}
	defer server.Close()
	defer context.AfterFunc(l.t.Context(), func() { _, _ = client.Close(), server.Close() })()
	var muted atomic.Bool
	answered := make(chan struct{})
	go func() {
		defer close(answered)
		_, _ = io.Copy(writerFunc(func(p []byte) (int, error) {
			if muted.Load() {
				return 0, io.EOF
			}
			return client.Write(p)
		}), server)
		if !muted.Load() {
			_ = client.Close()
		}
	}()
	for buffer := make([]byte, 64<<10); ; {
		n, err := client.Read(buffer)
		if err != nil {
			return
		}
		var fault Fault
		if bytes.Contains(buffer[:n], []byte("commit\x00")) {
			fault = Fault(l.fault.Swap(0))
		}
		muted.Store(fault != 0)
		if fault != LoseCommit {
			_, _ = server.Write(buffer[:n])
		}
		if fault == 0 {
			continue
		}
		if fault == LoseAnswer {
			<-answered
		}
		if before := *l.before.Load(); before != nil {
			before()
		}
		_ = client.Close()
		<-answered
		return
	}
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }
