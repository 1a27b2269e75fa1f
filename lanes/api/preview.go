package api

import (
	"time"

	"github.com/inturn-gateway/inturn/events"
)

// Preview shows a reviewer what a call will change. Agents never get one.
type Preview struct {
	events.Change
	TakenAt time.Time `json:"taken_at"`
	// TakenBehind names the head of the lane, if earlier tickets had yet to run when it was taken.
	TakenBehind uint64 `json:"taken_behind,omitzero"`
	// Compared says that the resource is read again before the send, which a difference stops.
	Compared bool `json:"compared,omitzero"`
}

// Check is the latest answer of the check of a ticket whose outcome was unknown. Agents never get one.
type Check struct {
	CheckedAt time.Time `json:"checked_at,omitzero"` // zero until it has run
	Applied   bool      `json:"applied"`             // what its expression gave
	// Note says, in the gateway's own words, what the answer proves.
	Note   string  `json:"note"`
	Error  string  `json:"error,omitzero"` // why it could not tell
	Result *Result `json:"result,omitzero"`
}
