package ssh

import (
	"strings"
	"unicode/utf8"

	"github.com/inturn-gateway/inturn/channels"
	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/expr"
)

// command is a call on its way through routing. It implements [channels.Request].
type command struct {
	target *Target
	line   string
	stdin  []byte
}

// Parse implements [channels.Target].
func (t *Target) Parse(req *api.Request) (channels.Request, error) {
	c := &command{target: t, line: req.Command, stdin: req.StdinBase64}
	if req.Stdin != "" {
		c.stdin = []byte(req.Stdin)
	}
	switch {
	case req.Stdin != "" && len(req.StdinBase64) > 0:
		return nil, channels.BadRequest("the request has both stdin and stdin_base64; keep one")
	case len(c.line) > api.MaxLineBytes:
		return nil, channels.TooLarge("the command is", api.MaxLineBytes)
	case len(c.stdin) > api.MaxBodyBytes:
		return nil, channels.TooLarge("stdin is", api.MaxBodyBytes)
	case strings.TrimSpace(c.line) == "":
		return nil, channels.BadRequest("the command is empty; give one, as there are no interactive shells")
	case strings.Contains(c.line, "\x00") || !utf8.ValidString(c.line):
		return nil, channels.BadRequest("the command holds a NUL or bytes that are not UTF-8; pass such data on stdin")
	}
	return c, nil
}

// Reparse implements [channels.Target].
func (t *Target) Reparse(call *events.Call) (channels.Request, error) {
	return &command{target: t, line: call.Command, stdin: call.Stdin}, nil
}

func (c *command) Fact(string) expr.Value { return expr.String(c.line) }

func (c *command) Build(*events.Policy) (call events.Call, mustAsk []string, err error) {
	return events.Call{Command: c.line, Stdin: c.stdin}, nil, nil
}
