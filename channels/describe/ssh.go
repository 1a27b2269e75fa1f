package describe

import (
	"slices"
	"strconv"

	"github.com/inturn-gateway/inturn/channels/section"
	"github.com/inturn-gateway/inturn/lanes/api"
)

type sshDescriber struct{}

func (sshDescriber) call(c *api.Call) []section.Section {
	return slices.Concat(
		section.Of("command", section.Script, c.Command),
		section.Stream("stdin", section.Script, c.Stdin+string(c.StdinBase64)),
	)
}

func (sshDescriber) line(c *api.Call) string { return c.Command }

func (sshDescriber) publicLine(c *api.Call) string { return c.Command }

func (sshDescriber) result(r *api.Result) []section.Section {
	return slices.Concat(
		section.Stream("stdout", section.Text, string(api.Bytes(r.Stdout, r.StdoutBase64))),
		section.Stream("stderr", section.Text, string(api.Bytes(r.Stderr, r.StderrBase64))),
	)
}

func (sshDescriber) verdict(r *api.Result) string {
	if r.ExitCode == nil {
		return "no exit status"
	}
	return "exit status " + strconv.Itoa(*r.ExitCode)
}
