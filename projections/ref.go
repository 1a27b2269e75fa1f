package projections

import (
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/api"
)

// Ref returns a ticket's full name.
func Ref(t *lanes.Ticket) api.Ref { return api.Ref{Lane: t.Accepted.Lane, Ticket: t.Number} }
