package events

import (
	"regexp"
	"strconv"
	"strings"
	"time"
)

// Duration is a time.Duration that is written as text, such as "1h30m0s".
type Duration time.Duration

var leadingDays = regexp.MustCompile(`^[-+]?[0-9]*\.?[0-9]+d`)

// ParseDuration reads every length of time that a user gives. It takes what time.ParseDuration
// does, which may start with days of 24 hours, as in 7d or 1d12h.
func ParseDuration(text string) (Duration, error) {
	if strings.Contains(text, "d") { // Stored lengths have no days, and a replay reads many.
		text = daysAsHours(text)
	}
	d, err := time.ParseDuration(text)
	return Duration(d), err
}

func daysAsHours(text string) string {
	if days := leadingDays.FindString(text); days != "" {
		count, _ := strconv.ParseFloat(strings.TrimSuffix(days, "d"), 64) // one that is too large is refused below
		text = strconv.FormatFloat(24*count, 'f', -1, 64) + "h" + text[len(days):]
	}
	return text
}

func (d Duration) String() string { return time.Duration(d).String() }

var zeroUnits = strings.NewReplacer("h0m0s", "h", "m0s", "m")

// Brief writes d as people do: 1h, and not 1h0m0s.
func (d Duration) Brief() string { return zeroUnits.Replace(d.String()) }

// After returns the time d after t.
func (d Duration) After(t time.Time) time.Time { return t.Add(time.Duration(d)) }

// MarshalText implements encoding.TextMarshaler.
func (d Duration) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Duration) UnmarshalText(text []byte) (err error) {
	*d, err = ParseDuration(string(text))
	return err
}
