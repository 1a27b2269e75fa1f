package main

import (
	"errors"

	"github.com/inturn-gateway/inturn/events"
)

// durationFlag is a flag for a length of time, which is written as in the configuration.
type durationFlag events.Duration

func (d *durationFlag) Set(text string) error {
	parsed, err := events.ParseDuration(text)
	if err != nil {
		return errors.New("write a length of time with ms, s, m, h or d, as in 90s or 7d")
	}
	*d = durationFlag(parsed)
	return nil
}

// String gives nothing for zero, so that the help names no such default.
func (d *durationFlag) String() string {
	if *d == 0 {
		return ""
	}
	return events.Duration(*d).String()
}

func (*durationFlag) Type() string { return "duration" }
