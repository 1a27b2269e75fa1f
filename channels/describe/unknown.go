package describe

import (
	"github.com/inturn-gateway/inturn/channels/section"
	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/api"
)

// unknown stands in for a channel that a later version of inturn has. An empty card would look like a
// harmless call, so it warns instead.
type unknown struct{}

const unknownLine = "a call that this version of inturn cannot show"

func (unknown) ShowCall(*events.Call) api.Call       { return api.Call{} }
func (unknown) ShowResult(*events.Result) api.Result { return api.Result{} }
func (unknown) Line(*api.Call) string                { return unknownLine }
func (unknown) PublicLine(*api.Call) string          { return unknownLine }
func (unknown) Verdict(*api.Result) string           { return "answered" }

func (unknown) CallSections(*api.Call) []section.Section {
	return section.Of("request", section.Warning, "This version of inturn cannot show the call. Upgrade it before you decide.")
}

func (unknown) ResultSections(*api.Result) []section.Section {
	return section.Of("result", section.Note, "This version of inturn cannot show the answer.")
}

func (unknown) Output(*api.Result) (stdout, stderr []byte) {
	return nil, []byte("This version of inturn cannot show the answer; upgrade it.\n")
}
