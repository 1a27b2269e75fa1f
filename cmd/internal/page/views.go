package page

import (
	"net/http"

	"github.com/inturn-gateway/inturn/cmd/internal/httpio"
	"github.com/inturn-gateway/inturn/projections/timeline"
)

func (p *page) timeline(w http.ResponseWriter, r *http.Request) error {
	history, err := p.gw.Timeline(r.Context(), reviewer(r), r.URL.Query().Get("lane"))
	if err != nil {
		return err
	}
	httpio.Write(w, http.StatusOK, "image/svg+xml", []byte(timeline.SVG(history)))
	return nil
}

func (p *page) session(w http.ResponseWriter, r *http.Request) error {
	session, err := p.gw.Session(r.Context(), reviewer(r), r.URL.Query().Get("id"))
	if err != nil {
		return err
	}
	return writeJSON(w, session)
}
