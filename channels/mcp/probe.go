package mcp

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/inturn-gateway/inturn/channels"
	"github.com/inturn-gateway/inturn/channels/jsonbody"
	"github.com/inturn-gateway/inturn/channels/probe"
	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/config/yamlfile"
	"github.com/inturn-gateway/inturn/lanes/expr"
)

// actionKeys are the keys in inturn.yaml that only an MCP target's actions have.
type actionKeys struct {
	Preview *previewKeys `json:"preview,omitzero" jsonschema:"Show on the card what a call will change, and send it only while that holds."`
	Check   *checkKeys   `json:"check,omitzero" jsonschema:"Ask the target whether a call with an unknown outcome was applied."`
}

type queryKeys struct {
	Tool      string            `json:"tool" jsonschema:"A tool that only reads."`
	Arguments map[string]string `json:"arguments,omitzero" jsonschema:"Its arguments: JSON, or text with fields such as {args.path} and {ref}."`
}

type previewKeys struct {
	queryKeys
	After string `json:"after,omitzero" jsonschema:"The argument of the call that holds the new content. Default: content."`
	probe.PreviewKeys
}

type checkKeys struct {
	queryKeys
	probe.CheckKeys
}

func (t *Target) readProbes(at yamlfile.Pos, a *channels.Action, keys *actionKeys) (probes probe.Probes) {
	if p := keys.Preview; p != nil {
		at := at.In("preview")
		probes.Preview = p.NewPreview(at, a, &info, t.readQuery(at, a, p.queryKeys).Read, p.fromArgument)
	}
	if c := keys.Check; c != nil {
		at := at.In("check")
		probes.Check = c.NewCheck(at, a, t, t.readQuery(at, a, c.queryKeys))
	}
	return probes
}

var templateField = regexp.MustCompile(`\{[\w.-]+\}`)

func (t *Target) readQuery(at yamlfile.Pos, a *channels.Action, keys queryKeys) probe.Query {
	query := probe.Query{Template: fmt.Sprintf("%q %q", keys.Tool, keys.Arguments)}
	for _, name := range slices.Sorted(maps.Keys(keys.Arguments)) {
		for _, braced := range templateField.FindAllString(keys.Arguments[name], -1) {
			field := strings.Trim(braced, "{}")
			if query.Fields = append(query.Fields, field); !strings.HasPrefix(field, "args.") && !probe.IsField(a, field) {
				at.In("arguments").In(name).Errorf("unknown field %s; use {args.NAME} or {ref}", braced)
			}
		}
	}
	query.Read = func(ticket probe.Ticket) (probe.Reading, error) { return t.read(ticket, keys) }
	return query
}

func (t *Target) read(ticket probe.Ticket, keys queryKeys) (probe.Reading, error) {
	if r, err := t.find(keys.Tool); err != nil {
		return probe.Reading{}, err
	} else if r != nil && !r.Action.Policy.Read && r.Text != "*" {
		return probe.Reading{}, fmt.Errorf("the action %s takes the tool %s for a write", r.Action.Name, keys.Tool)
	}
	arguments := map[string]jsontext.Value{}
	for name, template := range keys.Arguments {
		var err error
		if arguments[name], err = fill(ticket, template); err != nil {
			return probe.Reading{}, err
		}
	}
	object, _ := json.Marshal(arguments, json.Deterministic(true)) // its values are valid
	stored, err := ticket.Send(events.Call{Channel: info.Name, Payload: call{keys.Tool, object}.payload()})
	if err != nil {
		return probe.Reading{}, err
	}
	result := Channel{}.ShowResult(stored)
	if result.RPCError != nil {
		return probe.Reading{}, &probe.Refusal{Why: "the server answered with " + Channel{}.Verdict(&result), Answer: result.RPCError}
	}
	failed := result.IsError != nil && *result.IsError
	reading := probe.Reading{Result: stored, Facts: map[string]expr.Value{
		"is_error": expr.Bool(failed), "content": expr.JSON(result.Content), "structured_content": expr.JSON(result.StructuredContent),
	}}
	if reading.Content, _ = (Channel{}).Output(&result); failed { // as for a file that is not there yet
		reading.Remark = "The tool that reads the resource reported an error: it may have failed, or the resource may not exist."
	}
	return reading, nil
}

// fill makes one argument. A field that stands alone keeps the type that the agent gave it, and one
// within text stays text, so no value can add an argument.
func fill(ticket probe.Ticket, template string) (_ jsontext.Value, err error) {
	fields := templateField.FindAllString(template, -1)
	switch path, isArgument := strings.CutPrefix(strings.Trim(template, "{}"), "args."); {
	case len(fields) == 0 && jsontext.Value(template).IsValid():
		return jsontext.Value(template), nil
	case len(fields) == 1 && fields[0] == template && isArgument:
		return argument(ticket, path)
	}
	text := templateField.ReplaceAllStringFunc(template, func(braced string) string {
		field := strings.Trim(braced, "{}")
		if path, isArgument := strings.CutPrefix(field, "args."); isArgument {
			value, missing := argument(ticket, path)
			err = cmp.Or(err, missing)
			return textOf(value)
		}
		value, missing := ticket.Field(field)
		err = cmp.Or(err, missing)
		return value
	})
	return appendQuote(nil, text), err
}

// argument returns the one value that the ticket's call has at a path of names.
func argument(ticket probe.Ticket, path string) (jsontext.Value, error) {
	value := callOf(ticket.Call.Payload).arguments
	if jsonbody.Find(value, path).Count != 1 {
		return nil, fmt.Errorf("the call does not give the argument %s exactly once", path)
	}
	for name := range strings.SplitSeq(path, ".") {
		members, _ := jsonbody.Members(value) // Find has been this way
		value = members[slices.IndexFunc(members, func(m jsonbody.Member) bool { return m.Name == name })].Value
	}
	return value, nil
}

func textOf(value jsontext.Value) string {
	if value.Kind() == '"' {
		return unquote(value)
	}
	return string(value)
}

// fromArgument takes one argument, if the call has it, for the new content of the resource.
func (keys *previewKeys) fromArgument(ticket probe.Ticket) (prediction probe.Prediction, _ error) {
	if value, _ := argument(ticket, strings.TrimPrefix(cmp.Or(keys.After, "content"), "args.")); value != nil {
		prediction = probe.Prediction{Basis: events.FromRequest, Content: []byte(textOf(value))}
	}
	return prediction, nil
}
