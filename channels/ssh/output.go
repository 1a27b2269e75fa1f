package ssh

import (
	"github.com/inturn-gateway/inturn/channels/capture"
	"github.com/inturn-gateway/inturn/channels/ssh/staging"
	"github.com/inturn-gateway/inturn/events"
)

// resultOf returns what may be kept of a command's outputs. They share the limit, and neither can
// crowd the other out of its half.
func (c *client) resultOf(stdout, stderr capture.Stream) *events.Result {
	secrets := c.keys.Redactor()
	keptErr := stderr.Keep(secrets, max(c.resultBytes/2, c.resultBytes-len(stdout.Data)))
	keptOut := stdout.Keep(secrets, c.resultBytes-len(keptErr.Data))
	return &events.Result{
		Stdout:    keptOut.Data,
		Stderr:    keptErr.Data,
		Truncated: keptOut.Truncated || keptErr.Truncated,
		Redacted:  keptOut.Redacted || keptErr.Redacted,
	}
}

// outputSoFar is resultOf for a command that is still running.
func (c *client) outputSoFar(s *session, staged bool) *events.Result {
	stdout, stderr := s.stdout.SoFar(), s.stderr.SoFar()
	if staged {
		stderr.Data, _ = staging.Read(stderr.Data)
	}
	result := c.resultOf(stdout, stderr)
	result.Truncated = stdout.Dropped || stderr.Dropped || len(stdout.Data)+len(stderr.Data) > c.resultBytes
	return result
}
