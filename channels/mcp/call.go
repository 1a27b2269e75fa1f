package mcp

import (
	"bytes"
	"slices"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/inturn-gateway/inturn/channels"
	"github.com/inturn-gateway/inturn/channels/jsonbody"
	"github.com/inturn-gateway/inturn/channels/pattern"
	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/expr"
)

// maxToolName is twice what the protocol recommends.
const maxToolName = 256

// call is a tool with its arguments, or one of [api.MCPReads] with its parameters.
type call struct {
	tool      string
	arguments jsontext.Value // an object, as the agent wrote it
}

func isRequest(tool string) bool { return slices.Contains(api.MCPReads, tool) }

// A payload is put together by hand, since an encoder would respell the arguments.
const beforeTool, beforeArguments = `{"tool":`, `,"arguments":`

func (c call) payload() []byte {
	b := append(make([]byte, 0, len(c.tool)+len(c.arguments)+32), beforeTool...)
	return append(append(append(appendQuote(b, c.tool), beforeArguments...), c.arguments...), '}')
}

// callOf undoes payload. It gives the zero call for one that was erased.
func callOf(payload []byte) call {
	quoted, arguments, _ := bytes.Cut(bytes.TrimPrefix(payload, []byte(beforeTool)), []byte(beforeArguments))
	return call{unquote(quoted), bytes.TrimSuffix(arguments, []byte("}"))}
}

// parsedCall is a call on its way through routing. It implements [channels.Request].
type parsedCall struct {
	call
	target *Target
}

// Parse implements [channels.Target].
func (t *Target) Parse(req *api.Request) (channels.Request, error) {
	c := call{req.Tool, bytes.Trim(req.Arguments, " \t\r\n")}
	if len(c.arguments) == 0 || string(c.arguments) == "null" {
		c.arguments = jsontext.Value("{}")
	}
	switch {
	case c.tool == "":
		return nil, channels.BadRequest("the request names no tool; give tool, one of those that `inturn tools list %s` shows", t.name)
	case len(c.tool) > maxToolName || strings.ContainsFunc(c.tool, func(r rune) bool { return !unicode.IsPrint(r) || r == unicode.ReplacementChar }):
		return nil, channels.BadRequest("%.100q is not the name of a tool; `inturn tools list %s` shows them", c.tool, t.name)
	case len(c.arguments) > api.MaxBodyBytes:
		return nil, channels.TooLarge("the arguments are", api.MaxBodyBytes)
	case c.arguments.Kind() != '{':
		return nil, channels.BadRequest(`the arguments must be a JSON object, such as {"path": "a.txt"}, and not a list or a string that holds one`)
	}
	if err := jsonbody.Check(c.arguments); err != nil {
		return nil, err
	}
	if isRequest(c.tool) && jsonbody.Find(c.arguments, "_meta").Count > 0 {
		return nil, channels.BadRequest("the gateway sets _meta; leave it out of the arguments")
	}
	return &parsedCall{call: c, target: t}, nil
}

// Reparse implements [channels.Target].
func (t *Target) Reparse(c *events.Call) (channels.Request, error) {
	return &parsedCall{call: callOf(c.Payload), target: t}, nil
}

func (c *parsedCall) Match(claimsRead bool) (m channels.Match, err error) {
	r, err := c.target.find(c.tool)
	if r == nil { // What a tool's annotations claim is the server's word, and counts for nothing.
		m.Read = isRequest(c.tool)
		// Where a tool's reads need approval, a resource could be another way to the same data.
		m.Allowed = m.Read && (strings.HasSuffix(c.tool, "/list") || !c.target.readsAsk)
		return m, err
	}
	m = channels.Match{Hit: channels.Hit{Action: r.Action, Pattern: r.Text}, Read: r.Action.Policy.Read}
	if r.wild || len(r.Action.Match) > 1 { // so that a grant covers one tool
		m.SetParam("tool", c.tool)
	}
	if m.Read || claimsRead {
		return m, nil
	}
	for _, alternatives := range r.Action.LaneFields {
		field, value, err := c.laneValue(alternatives)
		if err != nil {
			return m, err
		}
		if m.LaneValues = append(m.LaneValues, c.target.paths.laneValue(value)); field != "" {
			m.SetParam(field, value)
		}
	}
	return m, nil
}

// laneValue returns the first of a lane's alternative fields that the call gives, with its value.
func (c *parsedCall) laneValue(alternatives string) (field, value string, err error) {
	fields, optional := pattern.Alternatives(alternatives)
	for _, field := range fields {
		switch found := jsonbody.Find(c.arguments, strings.TrimPrefix(field, "args.")); {
		case found.Count > 1:
			return "", "", channels.BadRequest("the lane is named after %s, which the call gives more than once; give it once", field)
		case strings.TrimSpace(found.Value) != "":
			return field, found.Value, nil
		}
	}
	if optional {
		return "", "", nil
	}
	return "", "", channels.BadRequest("the lane is named after %s, which is missing; give it as text or a whole number", strings.Join(fields, " or "))
}

func (c *parsedCall) Fact(name string) expr.Value {
	if name == "tool" {
		return expr.String(c.tool)
	}
	return expr.JSON(c.arguments)
}

func (c *parsedCall) Build(policy *events.Policy) (_ events.Call, mustAsk []string, _ error) {
	if !isRequest(c.tool) {
		policy.Tool = c.tool
	}
	return events.Call{Channel: info.Name, Payload: c.payload()}, nil, nil
}
