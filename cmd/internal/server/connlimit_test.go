package server

import (
	"errors"
	"io"
	"net"
	"os"
	"testing"
	"testing/synctest"
	"time"
)

func TestAReaderHasToMakeProgress(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		near, far := net.Pipe()
		defer far.Close()
		const taken = 3 * writeChunk
		go func() {
			for range taken / writeChunk {
				time.Sleep(writeTimeout - time.Second)
				_, _ = io.CopyN(io.Discard, far, writeChunk)
			}
		}()
		written, err := (&conn{Conn: near}).Write(make([]byte, 2*taken))
		if written != taken || !errors.Is(err, os.ErrDeadlineExceeded) {
			t.Errorf("wrote %d bytes with %v; want %d to a slow reader, and a timeout once it stops", written, err, taken)
		}
	})
}
