package page

import (
	"bytes"
	"io"
	"net/http"

	"github.com/inturn-gateway/inturn/cmd/internal/ops"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/projections/timeline"
)

// timelineEvents is about what the tickets of a full picture take.
const timelineEvents = 5 * timeline.MaxTickets

// activeLanes spares the page the idle lanes, of which there may be very many.
func (p *page) activeLanes(w http.ResponseWriter, r *http.Request) error {
	lanes, err := p.gw.ActiveLanes(r.Context(), reviewer(r))
	if err != nil {
		return err
	}
	return writeJSON(w, api.Lanes{Lanes: lanes})
}

func (p *page) timeline(w http.ResponseWriter, r *http.Request) error {
	query := api.ActivityQuery{Lane: r.URL.Query().Get("lane"), Latest: true, Page: api.Page{Limit: timelineEvents}}
	if query.Lane == "" {
		return api.Errorf(http.StatusBadRequest, "a timeline is of one lane; add ?lane=NAME")
	}
	activity, err := p.gw.Activity(r.Context(), reviewer(r), query)
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "image/svg+xml")
	_, _ = io.WriteString(w, string(timeline.SVG(activity.Events))) // the browser may have gone
	return nil
}

func writeJSON(w http.ResponseWriter, value any) error {
	var body bytes.Buffer
	if err := ops.Encode(&body, value); err != nil {
		return err
	}
	w.Header().Set("Content-Type", "application/json")
	_, _ = body.WriteTo(w) // the browser may have gone
	return nil
}
