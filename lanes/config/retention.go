package config

import (
	"strconv"
	"strings"
	"time"
)

// Retention says how long after a ticket has closed its text is erased. Zero means never.
type Retention struct {
	Bodies      time.Duration // the request and the answer of any ticket
	ReadResults time.Duration // the answer of a read
}

type retentionFile struct {
	Bodies      string `json:"bodies,omitzero" jsonschema:"Erase the request and the answer of a ticket this long after it closed, such as 90d."`
	ReadResults string `json:"read_results,omitzero" jsonschema:"Erase the answer of a read this long after it closed, such as 24h."`
}

func (at location) retention(file retentionFile) Retention {
	return Retention{Bodies: at.in("bodies").age(file.Bodies), ReadResults: at.in("read_results").age(file.ReadResults)}
}

func (at location) age(text string) time.Duration {
	age, err := time.ParseDuration(text)
	if number, inDays := strings.CutSuffix(text, "d"); inDays {
		var days uint64
		days, err = strconv.ParseUint(number, 10, 16)
		age = time.Duration(days) * 24 * time.Hour // It has 16 bits.
	}
	if text != "" && (err != nil || age <= 0) {
		at.Errorf("%q is not an age; write one above zero with d, h, m (minutes) or s, as in 90d or 24h, or leave the key out to keep everything", text)
	}
	return age
}
