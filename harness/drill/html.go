package drill

import (
	"bytes"
	_ "embed"
	"html/template"

	"github.com/inturn-gateway/inturn/harness/rig"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/projections/timeline"
)

//go:embed report.html.tmpl
var reportTemplate string

// html renders the report as one page that needs no other file.
func (r *Report) html() ([]byte, error) {
	page, err := template.New(HTMLFile).Funcs(template.FuncMap{
		"timeline":   timeline.SVG,
		"tell":       rig.Tell,
		"journal":    func(c *Case) []api.Event { return c.records.journal },
		"answers":    func(c *Case) []answer { return c.records.answers },
		"views":      func(c *Case) []view { return c.records.views },
		"arrivalLog": func(c *Case) string { return c.records.arrivalLog() },
	}).Parse(reportTemplate)
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	err = page.Execute(&out, r)
	return out.Bytes(), err
}
