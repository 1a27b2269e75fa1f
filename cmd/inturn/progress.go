package main

import (
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"time"
)

// showProgress writes a line now and then until stop is called: none in a run of under a second,
// and ever fewer in a long one. Report takes the number of events done.
func showProgress(w io.Writer, doing string) (report func(events uint64), stop func()) {
	var (
		done     atomic.Uint64
		stopping = make(chan struct{})
		printing sync.WaitGroup
	)
	printing.Go(func() {
		for began := time.Now(); ; {
			select {
			case <-stopping:
				return
			case <-time.After(max(time.Second, time.Since(began)/5)):
				fmt.Fprintf(w, "%s: %d events in %s\n", doing, done.Load(), time.Since(began).Round(time.Second))
			}
		}
	})
	return done.Store, sync.OnceFunc(func() {
		close(stopping)
		printing.Wait()
	})
}
