package page

import (
	"net/http"

	"github.com/inturn-gateway/inturn/cmd/internal/httpio"
	"github.com/inturn-gateway/inturn/lanes/api"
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

type grantView struct {
	api.Grant
	MayStop bool `json:"may_stop,omitzero"`
}

func (p *page) grants(w http.ResponseWriter, r *http.Request) error {
	standing, err := p.gw.Grants(r.Context(), reviewer(r))
	if err != nil {
		return err
	}
	views := make([]grantView, len(standing.Grants))
	for i, grant := range standing.Grants {
		views[i] = grantView{grant, p.gw.MayStop(r.Context(), reviewer(r), grant.Ref)}
	}
	return writeJSON(w, views)
}
