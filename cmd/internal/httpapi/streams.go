package httpapi

import (
	"context"
	"iter"
	"net/http"

	"github.com/inturn-gateway/inturn/cmd/internal/httpio"
	"github.com/inturn-gateway/inturn/lanes/access"
	"github.com/inturn-gateway/inturn/lanes/api"
)

const exportType = "application/octet-stream"

// changes streams the live feed as server-sent events, until the gateway ends it.
func (s *server) changes(w http.ResponseWriter, r *http.Request) error {
	who, err := s.authorize(r, access.Changes)
	if err != nil {
		return err
	}
	return httpio.ServeEvents(w, r, func(ctx context.Context) (iter.Seq[*api.Change], error) {
		feed, err := s.gw.Watch(ctx, who)
		return func(send func(*api.Change) bool) {
			for change := range feed {
				if !send(&change) {
					return
				}
				s.gw.Shown(who, change.Cards...)
			}
		}, err
	})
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
