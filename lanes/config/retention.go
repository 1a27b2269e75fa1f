package config

import "github.com/inturn-gateway/inturn/events"

// Retention says how long after a ticket has closed its text is erased. Zero means never.
type Retention struct {
	Bodies      events.Duration `json:"bodies,omitzero" jsonschema:"Erase the request and the answer of a ticket this long after it closed, such as 90d."`
	ReadResults events.Duration `json:"read_results,omitzero" jsonschema:"Erase the answer of a read this long after it closed, such as 24h."`
}
