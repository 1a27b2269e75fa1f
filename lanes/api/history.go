package api

import "time"

// HistoryQuery selects tickets. Each field that is set narrows the search.
type HistoryQuery struct {
	Page
	Text   string    `json:"q,omitzero"` // in the ref, the request, a reason or the answer, in any letter case
	Lane   string    `json:"lane,omitzero"`
	Caller string    `json:"caller,omitzero"`
	State  State     `json:"state,omitzero"`  // one state, or "open"
	Since  time.Time `json:"since,omitzero"`  // accepted at or after
	Until  time.Time `json:"until,omitzero"`  // accepted before
	Writes bool      `json:"writes,omitzero"` // leaves out reads
}

// History is a page of tickets, newest first. A page ends after about a second of searching, so it
// may be short or empty and still have a Next.
type History struct {
	Tickets []Ticket `json:"tickets"`
	Next    string   `json:"next,omitzero"`
	// SearchedTo is when the oldest ticket that the search has looked at was accepted.
	SearchedTo time.Time `json:"searched_to,omitzero"`
}
