package httpdoor

import (
	"bytes"
	"context"
	"iter"
	"net/http"
	"time"

	"github.com/inturn-gateway/inturn/cmd/internal/ops"
	"github.com/inturn-gateway/inturn/lanes/access"
	"github.com/inturn-gateway/inturn/lanes/api"
)

const (
	eventStreamType = "text/event-stream"
	exportType      = "application/octet-stream"

	// heartbeat keeps proxies from closing a quiet feed.
	heartbeat = 15 * time.Second
)

// changes streams the live feed as server-sent events, until the gateway ends it.
func (d *Door) changes(w http.ResponseWriter, r *http.Request) error {
	who, err := d.authorize(r, access.Changes)
	if err != nil {
		return err
	}
	feed, err := d.gw.Watch(r.Context(), who)
	if err != nil {
		return err
	}
	changes := relay(r.Context(), feed)
	setType(w.Header(), eventStreamType)
	w.Header().Set("X-Accel-Buffering", "no")
	if r.Method == http.MethodHead {
		return nil
	}

	ticker := time.NewTicker(heartbeat)
	defer ticker.Stop()
	for open := send(w, []byte(": subscribed\n\n")); open; {
		select {
		case <-ticker.C:
			open = send(w, []byte(":\n\n"))
		case change, more := <-changes:
			if open = more && sendChange(w, &change); open {
				d.gw.Shown(who, change.Cards...)
			}
		}
	}
	return nil
}

// relay makes a feed something that select can wait for.
func relay(ctx context.Context, feed iter.Seq[api.Change]) <-chan api.Change {
	changes := make(chan api.Change)
	go func() {
		defer close(changes)
		for change := range feed {
			select {
			case changes <- change:
			case <-ctx.Done():
				return
			}
		}
	}()
	return changes
}

func sendChange(w http.ResponseWriter, change *api.Change) bool {
	event := bytes.NewBufferString("data: ")
	return ops.Encode(event, change) == nil && send(w, append(event.Bytes(), "\n\n"...))
}

func send(w http.ResponseWriter, event []byte) bool {
	_, err := w.Write(event)
	return err == nil && flush(w)
}

func (d *Door) export(w http.ResponseWriter, r *http.Request) error {
	who, err := d.authorize(r, access.Export)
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
	setType(w.Header(), exportType)
	out := &download{w: w}
	err = d.gw.Export(r.Context(), who, out, lanes)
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
