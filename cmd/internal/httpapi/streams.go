package httpapi

import (
	"bytes"
	"context"
	"net/http"
	"sync"
	"time"

	"github.com/inturn-gateway/inturn/cmd/internal/httpio"
	"github.com/inturn-gateway/inturn/cmd/internal/ops"
	"github.com/inturn-gateway/inturn/lanes/access"
)

const (
	exportType = "application/octet-stream"

	// heartbeat keeps proxies from closing a quiet feed.
	heartbeat = 15 * time.Second
)

// changes streams the live feed as server-sent events, until the gateway ends it.
func (s *server) changes(w http.ResponseWriter, r *http.Request) error {
	who, err := s.authorize(r, access.Changes)
	if err != nil {
		return err
	}
	ctx, hangUp := context.WithCancel(r.Context())
	defer hangUp()
	feed, err := s.gw.Watch(ctx, who)
	if err != nil {
		return err
	}
	httpio.SetType(w.Header(), httpio.EventStreamType)
	w.Header().Set("X-Accel-Buffering", "no")
	if r.Method == http.MethodHead {
		return nil
	}

	stream := &eventStream{w: w}
	if !stream.send([]byte(": subscribed\n\n")) {
		return nil
	}
	var beating sync.WaitGroup
	beating.Go(func() {
		stream.keepAlive(ctx)
		hangUp()
	})
	for change := range feed {
		event := bytes.NewBufferString("data: ")
		if ops.Encode(event, &change) != nil || !stream.send(append(event.Bytes(), "\n\n"...)) {
			break
		}
		s.gw.Shown(who, change.Cards...)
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
	return err == nil && httpio.Flush(s.w)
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

func (s *server) export(w http.ResponseWriter, r *http.Request) error {
	who, err := s.authorize(r, access.Export)
	if err != nil {
		return err
	}
	query, err := readQuery(r, exportParams)
	if err != nil {
		return err
	}
	var lanes []string
	for _, lane := range query["lane"] {
		if lane != "" {
			lanes = append(lanes, lane)
		}
	}
	httpio.SetType(w.Header(), exportType)
	out := &download{w: w}
	err = s.gw.Export(r.Context(), who, out, lanes)
	if err != nil && out.begun {
		panic(http.ErrAbortHandler) // breaks the connection, so that half an export is not taken for a whole one
	}
	return err
}

// download notes whether it is too late to answer with a problem.
type download struct {
	w     http.ResponseWriter
	begun bool
}

func (d *download) Write(p []byte) (int, error) {
	d.begun = true
	return d.w.Write(p)
}
