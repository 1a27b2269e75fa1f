package ssh

import (
	"slices"
	"strconv"

	"github.com/inturn-gateway/inturn/channels/section"
	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/api"
)

// ShowCall implements [channels.Describer].
func (Channel) ShowCall(c *events.Call) api.Call {
	shown := api.Call{Command: c.Command}
	shown.Stdin, shown.StdinBase64 = api.Split(c.Stdin)
	return shown
}

// CallSections implements [channels.Describer].
func (Channel) CallSections(c *api.Call) []section.Section {
	return slices.Concat(
		section.Of("command", section.Script, c.Command),
		section.Stream("stdin", section.Script, c.Stdin+string(c.StdinBase64)),
	)
}

// Line implements [channels.Describer].
func (Channel) Line(c *api.Call) string { return c.Command }

// PublicLine implements [channels.Describer].
func (Channel) PublicLine(c *api.Call) string { return c.Command }

// ShowResult implements [channels.Describer].
func (Channel) ShowResult(r *events.Result) api.Result {
	shown := api.Result{ExitCode: r.ExitCode}
	shown.Stdout, shown.StdoutBase64 = api.Output(r.Stdout)
	shown.Stderr, shown.StderrBase64 = api.Output(r.Stderr)
	return shown
}

// ResultSections implements [channels.Describer].
func (Channel) ResultSections(r *api.Result) []section.Section {
	return slices.Concat(
		section.Stream("stdout", section.Text, string(api.Bytes(r.Stdout, r.StdoutBase64))),
		section.Stream("stderr", section.Text, string(api.Bytes(r.Stderr, r.StderrBase64))),
	)
}

// Verdict implements [channels.Describer].
func (Channel) Verdict(r *api.Result) string {
	if r.ExitCode == nil {
		return "no exit status"
	}
	return "exit status " + strconv.Itoa(*r.ExitCode)
}

// Output implements [channels.Describer].
func (Channel) Output(r *api.Result) (stdout, stderr []byte) {
	return api.Bytes(r.Stdout, r.StdoutBase64), api.Bytes(r.Stderr, r.StderrBase64)
}
