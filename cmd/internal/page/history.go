package page

import (
	"net/http"
	"time"

	"github.com/inturn-gateway/inturn/lanes/api"
)

type historyView struct {
	Rows       []row     `json:"rows"`
	Next       string    `json:"next,omitzero"`
	SearchedTo time.Time `json:"searched_to,omitzero"`
}

// history takes its query in the body, which keeps the text that is searched for out of a proxy's log.
func (p *page) history(w http.ResponseWriter, r *http.Request) error {
	var query api.HistoryQuery
	if err := readJSON(w, r, &query, "That is too long to search for. Enter a part of it."); err != nil {
		return err
	}
	found, err := p.gw.History(r.Context(), reviewer(r), query)
	if err != nil {
		return err
	}
	return writeJSON(w, historyView{p.appendRows(nil, reviewer(r), found.Tickets...), found.Next, found.SearchedTo})
}
