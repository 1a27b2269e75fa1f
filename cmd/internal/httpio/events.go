package httpio

import (
	"bytes"
	"context"
	"iter"
	"net/http"
	"sync"
	"time"

	"github.com/inturn-gateway/inturn/cmd/internal/ops"
)

// heartbeat keeps proxies from closing a quiet feed.
const heartbeat = 15 * time.Second

// ServeEvents answers with a server-sent event for each value of a feed, until the feed ends or the
// client is gone. A value has left for the client when its yield returns true.
func ServeEvents[T any](w http.ResponseWriter, r *http.Request, subscribe func(context.Context) (iter.Seq[T], error)) error {
	ctx, hangUp := context.WithCancel(r.Context())
	defer hangUp()
	feed, err := subscribe(ctx)
	if err != nil {
		return err
	}
	SetType(w.Header(), EventStreamType)
	w.Header().Set("X-Accel-Buffering", "no")
	stream := &eventStream{w: w}
	if r.Method == http.MethodHead || !stream.send([]byte(": subscribed\n\n")) {
		return nil
	}
	var beating sync.WaitGroup
	beating.Go(func() {
		stream.keepAlive(ctx)
		hangUp()
	})
	for value := range feed {
		event := bytes.NewBufferString("data: ")
		if ops.Encode(event, value) != nil || !stream.send(append(event.Bytes(), "\n\n"...)) {
			break
		}
	}
	hangUp()
	beating.Wait()
	return nil
}

// eventStream writes server-sent events, one at a time.
type eventStream struct {
	mu sync.Mutex
	w  http.ResponseWriter
}

func (s *eventStream) send(event []byte) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, err := s.w.Write(event)
	return err == nil && Flush(s.w)
}

// keepAlive sends heartbeats until ctx ends or the client is gone.
func (s *eventStream) keepAlive(ctx context.Context) {
	ticker := time.NewTicker(heartbeat)
	defer ticker.Stop()
	for open := true; open; {
		select {
		case <-ticker.C:
			open = s.send([]byte(":\n\n"))
		case <-ctx.Done():
			open = false
		}
	}
}
