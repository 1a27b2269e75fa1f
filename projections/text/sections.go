package text

import (
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"

	"github.com/inturn-gateway/inturn/channels/section"
)

// sections writes the parts of a call or a result, each under its label with a prefix.
func (c *card) sections(prefix string, sections []section.Section) {
	for _, s := range sections {
		if c.Short && s.Minor {
			continue
		}
		switch label := prefix + s.Label; s.Kind {
		case section.Note:
			c.fact(s.Label, s.Content)
		case section.Warning:
			c.fact("WARNING", s.Content)
		case section.Fields:
			c.fields(label, s)
		case section.JSON:
			c.json(label, s)
		case section.Bytes:
			c.insetOf(label, Count(len(s.Content), "byte")+", not text", hex.Dump([]byte(s.Content)))
		case section.Diff: // its first two lines name the sides, as the label does
			lines := strings.SplitN(s.Content, "\n", 3)
			c.inset(label, lines[len(lines)-1])
		case section.Script:
			c.insetOf(label, measure(s.Content), numbered(s.Content))
		default:
			c.inset(label, s.Content)
		}
	}
}

// json leaves a single member on its one line, where indenting would add nothing.
func (c *card) json(label string, s section.Section) {
	const oneMember = 3 // lines, with its brackets
	if lineCount(s.Content) <= oneMember {
		c.inset(label, s.Source)
		return
	}
	c.insetOf(label, Count(len(s.Source), "byte")+" of JSON, indented"+escapesIn(s.Content), s.Content)
}

// fields quotes names and values that were decoded, since they may hold anything.
func (c *card) fields(label string, s section.Section) {
	var lines strings.Builder
	if s.Source == "" {
		for _, field := range s.Fields {
			fmt.Fprintf(&lines, "%s: %s\n", Visible(field.Name), Visible(field.Value))
		}
		c.inset(label, strings.TrimSuffix(lines.String(), "\n"))
		return
	}
	for _, field := range s.Fields {
		lines.WriteString(Quote(field.Name))
		if field.Detail != "" {
			lines.WriteString(" (" + Quote(field.Detail) + ")")
		}
		if field.Binary {
			fmt.Fprintf(&lines, " = %s, not text:\n%s", Count(len(field.Value), "byte"), hex.Dump([]byte(field.Value)))
		} else {
			fmt.Fprintf(&lines, " = %s\n", Quote(field.Value))
		}
	}
	c.insetOf(label, Count(len(s.Source), "byte")+", decoded into "+Count(len(s.Fields), "field"), lines.String())
}

// numbered puts a number before each line of a script that has several.
func numbered(script string) string {
	count := lineCount(script)
	if count == 1 {
		return script
	}
	var out strings.Builder
	number, width := 0, len(strconv.Itoa(count))
	for line := range strings.Lines(script) {
		number++
		fmt.Fprintf(&out, "%*d  %s", width, number, line)
	}
	return out.String()
}
