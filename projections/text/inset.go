package text

import (
	"fmt"
	"regexp"
	"strings"
	"sync"
)

// A shortened card keeps this much of each inset.
const (
	shortLines = 8
	shortBytes = 600
)

const (
	gutter        = "    | "
	gutterWrapped = "    : "
)

// longGap matches enough spaces to push what follows them out of sight.
var longGap = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(` {40}  *`) })

// inset writes text that the gateway did not write, behind a gutter that it cannot leave.
func (c *card) inset(label, content string) { c.insetOf(label, measure(content), content) }

// insetOf is inset for content that was laid out from something of another size.
func (c *card) insetOf(label, size, content string) {
	if content == "" {
		return
	}
	shown := content
	if c.Short {
		shown = firstLines(Prefix(content, shortBytes), shortLines)
	}
	fmt.Fprintf(&c.out, "  %s (%s)\n", label, size)
	for line := range strings.Lines(shown) {
		line = longGap().ReplaceAllStringFunc(Visible(strings.TrimSuffix(line, "\n")), func(gap string) string {
			return fmt.Sprintf(" ⟨%d spaces⟩ ", len(gap))
		})
		c.wrap(gutter, gutterWrapped, line)
	}
	if rest := content[len(shown):]; rest != "" {
		fmt.Fprintf(&c.out, "    … %s hidden; see all with: inturn show %s\n", Count(len(rest), "more byte"), Visible(c.Ref))
	}
}

// measure gives the size of a text.
func measure(content string) string {
	size := Count(len(content), "byte")
	if lines := lineCount(content); lines > 1 {
		size += ", " + Count(lines, "line")
	}
	return size + escapesIn(content)
}

func lineCount(content string) int { return strings.Count(strings.TrimSuffix(content, "\n"), "\n") + 1 }

// escapesIn says whether an escape in a text is ours or was typed.
func escapesIn(content string) string {
	if _, found, _ := cutHidden(content, "\n"); found != "" {
		return ", with unprintable characters shown as escapes"
	}
	return ""
}

func firstLines(s string, n int) string {
	end := 0
	for line := range strings.Lines(s) {
		if n--; n < 0 {
			break
		}
		end += len(line)
	}
	return s[:end]
}

// wrap breaks a line before the terminal would, where the rest would start in the frame's column.
func (c *card) wrap(first, further, line string) {
	c.out.WriteString(first)
	column := len(first)
	for _, r := range line {
		if c.Width > 0 && column+cells(r) > c.Width && column > len(further) {
			c.out.WriteString("\n" + further)
			column = len(further)
		}
		c.out.WriteRune(r)
		column += cells(r)
	}
	c.out.WriteByte('\n')
}

// cells is the most columns that r can take. No character below Hangul Jamo is wide.
func cells(r rune) int {
	if r < 0x1100 {
		return 1
	}
	return 2
}
