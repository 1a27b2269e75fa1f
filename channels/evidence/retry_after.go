package evidence

import (
	"cmp"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// RetryAfter reads the header Retry-After, which holds seconds or a date.
func RetryAfter(header http.Header) (wait time.Duration, ok bool) {
	const longest = 1e9 // seconds; more would overflow
	text := strings.TrimSpace(header.Get("Retry-After"))
	if seconds, err := strconv.ParseFloat(text, 64); err == nil && seconds >= 0 {
		return time.Duration(min(seconds, longest) * float64(time.Second)), true
	}
	until, err := http.ParseTime(text)
	if err != nil {
		return 0, false
	}
	// The date is by the target's clock, which need not agree with this one.
	now, _ := http.ParseTime(header.Get("Date"))
	return max(until.Sub(cmp.Or(now, time.Now())), 0), true
}
