package postgres

import (
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/inturn-gateway/inturn/channels/postgres/statement"
	"github.com/inturn-gateway/inturn/channels/section"
	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/api"
)

// ShowCall implements [channels.Describer].
func (Channel) ShowCall(c *events.Call) (shown api.Call) {
	_ = json.Unmarshal(c.Payload, &shown.SQL) // It is empty once erased.
	return shown
}

// CallSections implements [channels.Describer].
func (Channel) CallSections(c *api.Call) (sections []section.Section) {
	switch {
	case c.MaxRows != nil:
		sections = section.Of("max_rows", section.Note, "It may change at most "+rowsText(*c.MaxRows)+", cascades and triggers included.")
	case len(c.Execute) > 0:
		sections = section.Of("max_rows", section.Warning, "There is no limit on the rows that it may change.")
	}
	for i, sql := range statementsOf(&c.SQL) {
		sections = append(sections, section.Of(labelOf(&c.SQL, i), section.Script, sql)...)
	}
	if len(c.Args) == 0 {
		return sections
	}
	args := section.Section{Label: "args", Kind: section.Fields}
	for i, arg := range c.Args {
		args.Fields = append(args.Fields, section.Field{Name: "$" + strconv.Itoa(i+1), Value: string(arg)})
	}
	return append(sections, args)
}

// Line implements [channels.Describer].
func (Channel) Line(c *api.Call) string { return strings.Join(statementsOf(&c.SQL), "; ") }

// PublicLine implements [channels.Describer]. It gives only the verbs, as SQL often holds the data itself.
func (Channel) PublicLine(c *api.Call) string {
	var verbs []string
	for _, sql := range statementsOf(&c.SQL) {
		if verb := statement.Parse(sql).Verb(); verb != "" {
			verbs = append(verbs, verb)
		}
	}
	return strings.TrimSpace("SQL " + strings.Join(slices.Compact(verbs), ", "))
}

// ShowResult implements [channels.Describer].
func (Channel) ShowResult(r *events.Result) (shown api.Result) {
	_ = json.Unmarshal(r.Payload, &shown.SQLResult) // It is empty once erased.
	return shown
}

// ResultSections implements [channels.Describer].
func (Channel) ResultSections(r *api.Result) []section.Section {
	return section.Of("columns and rows", section.Text, string(lines(r)))
}

// Verdict implements [channels.Describer].
func (Channel) Verdict(r *api.Result) string {
	if r.RowsChanged != nil {
		return rowsText(*r.RowsChanged) + " changed"
	}
	return rowsText(int64(len(r.Rows)))
}

// Output implements [channels.Describer].
func (c Channel) Output(r *api.Result) (stdout, stderr []byte) {
	if r.RowsChanged != nil {
		stderr = []byte(c.Verdict(r) + "\n")
	}
	return lines(r), stderr
}

// lines gives the columns and then each row a line of JSON, in which no value can pass for another.
func lines(r *api.Result) []byte {
	if r.Columns == nil {
		return nil
	}
	text, _ := json.Marshal(r.Columns) // They were read from JSON.
	for _, row := range r.Rows {
		text = append(append(text, '\n'), row...)
	}
	return append(text, '\n')
}
