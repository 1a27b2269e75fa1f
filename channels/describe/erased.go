package describe

import (
	"github.com/inturn-gateway/inturn/channels/section"
	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/api"
)

// erased describes what remains of a call or a result, whichever channel it had.
type erased struct{}

func (erased) ShowCall(*events.Call) api.Call { return api.Call{} }
func (erased) Line(*api.Call) string          { return "(erased)" }
func (erased) PublicLine(*api.Call) string    { return "(erased)" }
func (erased) Verdict(*api.Result) string     { return "answer erased" }

func (erased) ShowResult(r *events.Result) api.Result {
	return api.Result{Status: r.Status, ExitCode: r.ExitCode}
}

func (erased) CallSections(*api.Call) []section.Section {
	return section.Of("request", section.Note, "The request has been erased.")
}

func (erased) ResultSections(*api.Result) []section.Section {
	return section.Of("result", section.Note, "The answer has been erased.")
}

func (erased) Output(*api.Result) (stdout, stderr []byte) {
	return nil, []byte("The answer has been erased.\n")
}
