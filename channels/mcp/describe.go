package mcp

import (
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/inturn-gateway/inturn/channels/section"
	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/api"
)

// maxLineArguments is how much of the arguments a call's one line shows.
const maxLineArguments = 1024

// ShowCall implements [channels.Describer].
func (Channel) ShowCall(stored *events.Call) api.Call {
	c := callOf(stored.Payload)
	return api.Call{Tool: c.tool, Arguments: c.arguments}
}

// CallSections implements [channels.Describer].
func (Channel) CallSections(c *api.Call) []section.Section {
	return slices.Concat(
		section.Of("tool", section.Text, c.Tool),
		section.Stream("arguments", section.Text, string(c.Arguments)),
	)
}

// Line implements [channels.Describer].
func (Channel) Line(c *api.Call) string {
	if len(c.Arguments) > maxLineArguments {
		return c.Tool + " " + strings.ToValidUTF8(string(c.Arguments[:maxLineArguments]), "") + "…"
	}
	return strings.TrimSpace(c.Tool + " " + string(c.Arguments))
}

// PublicLine implements [channels.Describer].
func (Channel) PublicLine(c *api.Call) string { return c.Tool }

// ShowResult implements [channels.Describer].
func (Channel) ShowResult(r *events.Result) api.Result {
	m, err := parseMessage(r.Payload)
	if err != nil { // it was erased
		return api.Result{}
	}
	shown := api.Result{RPCError: m.error, IsError: new(m.error != nil)}
	for _, member := range m.members {
		switch member.name {
		case "content":
			shown.Content = member.value
		case "structuredContent":
			shown.StructuredContent = member.value
		case "isError":
			*shown.IsError = member.value.Kind() == 't'
		case "resultType", "ttlMs", "cacheScope": // These hold only between the server and the gateway.
		default:
			if shown.Other == nil {
				shown.Other = map[string]jsontext.Value{}
			}
			shown.Other[member.name] = member.value
		}
	}
	return shown
}

// blocks returns each block of a result's content: the text of one that is text, and otherwise its JSON.
func blocks(content jsontext.Value) (texts []string) {
	var list []jsontext.Value
	if json.Unmarshal(content, &list) != nil && len(content) > 0 {
		return []string{string(content)}
	}
	for _, block := range list {
		var b struct {
			Type string `json:"type"`
			Text string `json:"text"`
		}
		if json.Unmarshal(block, &b) != nil || b.Type != "text" {
			b.Text = string(block)
		}
		texts = append(texts, b.Text)
	}
	return texts
}

func otherMembers(r *api.Result) string {
	if len(r.Other) == 0 {
		return ""
	}
	object, _ := json.Marshal(r.Other, json.Deterministic(true)) // its values are valid
	return string(object)
}

// ResultSections implements [channels.Describer].
func (Channel) ResultSections(r *api.Result) (sections []section.Section) {
	for _, text := range blocks(r.Content) {
		sections = append(sections, section.Stream("content", section.Text, text)...)
	}
	rest := slices.Concat(
		section.Stream("structured content", section.Text, string(r.StructuredContent)),
		section.Stream("result", section.Text, otherMembers(r)),
	)
	if len(sections) > 0 { // It mostly says the same again.
		rest = section.Minor(rest)
	}
	return slices.Concat(sections, rest, section.Stream("error", section.Text, string(r.RPCError)))
}

// Verdict implements [channels.Describer].
func (Channel) Verdict(r *api.Result) string {
	switch {
	case r.RPCError != nil:
		return "MCP error " + strconv.FormatInt(errorOf(r.RPCError).Code, 10)
	case r.IsError != nil && *r.IsError:
		return "tool error"
	default:
		return "answered"
	}
}

// Output implements [channels.Describer]. It is the content, or else what the result has in its place.
func (Channel) Output(r *api.Result) (stdout, stderr []byte) {
	for _, text := range []string{strings.Join(blocks(r.Content), "\n"), string(r.StructuredContent), otherMembers(r)} {
		if text != "" {
			return []byte(text), nil
		}
	}
	return nil, nil
}
