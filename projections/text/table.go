package text

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"
	"unicode/utf8"
)

// Table writes rows in columns under a heading. Cells are made Visible, and an empty one is a dash.
func Table(w io.Writer, heading []string, rows [][]string) error {
	columns := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(columns, strings.Join(heading, "\t"))
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			if cells[i] = Visible(cell); cell == "" {
				cells[i] = "-"
			}
		}
		fmt.Fprintln(columns, strings.Join(cells, "\t"))
	}
	return columns.Flush()
}

// Shorten cuts s after about limit bytes and says how many it left out.
func Shorten(s string, limit int) string {
	kept := Prefix(s, limit)
	if len(kept) == len(s) {
		return s
	}
	return kept + "… (" + Count(len(s)-len(kept), "more byte") + ")"
}

// Prefix returns at most limit bytes of s without splitting a character.
func Prefix(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	for back := range min(utf8.UTFMax, limit+1) {
		if utf8.RuneStart(s[limit-back]) {
			return s[:limit-back]
		}
	}
	return s[:limit]
}

// Span writes a length of time at the precision that people want: 45s, 12m, 3h05m, 4d.
func Span(d time.Duration) string {
	switch {
	case d < time.Minute:
		return fmt.Sprintf("%ds", max(d, 0)/time.Second)
	case d < time.Hour:
		return fmt.Sprintf("%dm", d/time.Minute)
	case d < 48*time.Hour:
		return fmt.Sprintf("%dh%02dm", d/time.Hour, d%time.Hour/time.Minute)
	}
	return fmt.Sprintf("%dd", d/(24*time.Hour))
}
