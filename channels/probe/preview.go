package probe

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/aymanbagabas/go-udiff"

	"github.com/inturn-gateway/inturn/channels"
	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/config/yamlfile"
	"github.com/inturn-gateway/inturn/lanes/expr"
)

const (
	// maxText bounds each text of a preview. A longer resource is still compared whole.
	maxText = 128 << 10
	// maxError bounds what is quoted of a refusal.
	maxError       = 2 << 10
	defaultTimeout = events.Duration(10 * time.Second)
)

// PreviewKeys is embedded in a channel's keys for a preview.
type PreviewKeys struct {
	When    string          `json:"when,omitzero" jsonschema:"A CEL expression, as in a condition, for the only calls that get a preview."`
	Ignore  yamlfile.List   `json:"ignore,omitzero" jsonschema:"JSON fields, such as metadata.updated_at, that are neither shown nor compared."`
	Hide    yamlfile.List   `json:"hide,omitzero" jsonschema:"JSON fields whose values are compared, but neither shown nor recorded."`
	Format  format          `json:"format,omitzero" jsonschema:"How a JSON resource is shown. Default: json."`
	Timeout events.Duration `json:"timeout,omitzero" jsonschema:"For each call of the preview. Default: 10s, or the action's if that is shorter."`
}

type format string

const formatYAML format = "yaml"

func (format) Values() []string { return []string{"json", string(formatYAML)} }

// Preview is an action's way to show what a call will change.
type Preview struct {
	when         *expr.Expression // nil: always
	read         Read             // nil if there is nothing to read first
	predict      Predict
	ignore, hide []fieldPath
	keys         PreviewKeys
}

// NewPreview checks the keys and gives the action its preview. The read may be nil.
func (keys PreviewKeys) NewPreview(at yamlfile.Pos, a *channels.Action, info *channels.Info, read Read, predict Predict) *Preview {
	refuseOnRead(at, a)
	a.Policy.Preview = true
	keys.Timeout = cmp.Or(keys.Timeout, min(defaultTimeout, a.Policy.Timeout))
	p := &Preview{read: read, predict: predict, ignore: readPaths(at.In("ignore"), keys.Ignore), hide: readPaths(at.In("hide"), keys.Hide), keys: keys}
	if keys.When != "" {
		var err error
		if p.when, err = expr.NewEnv(variables(info)).Condition(keys.When); err != nil {
			at.In("when").Errorf("%v", err)
		}
	}
	return p
}

// variables are those of a condition.
func variables(info *channels.Info) map[string]expr.Type {
	return channels.Overlay(info.Facts, map[string]expr.Type{"caller": expr.Text, "params": expr.Fields})
}

// Covers reports whether a call gets the preview. In doubt it does, so an agent cannot shake it off.
func (p *Preview) Covers(facts *expr.Facts) bool {
	if p.when == nil {
		return true
	}
	holds, err := p.when.Holds(facts)
	return holds || err != nil
}

func refuseOnRead(at yamlfile.Pos, a *channels.Action) {
	if a.Policy.Read {
		at.Errorf("this key is for writes, and the action has read: true; remove it")
	}
}

// Failed returns the preview of a ticket for which none could be taken.
func Failed(why string) *events.Preview { return &events.Preview{Change: events.Change{Error: why}} }

// Take reads the resource and predicts the change. A failure is part of the preview.
func (p *Preview) Take(t Ticket) *events.Preview {
	t.timeout = p.keys.Timeout
	if p.read == nil {
		return p.compose(t, nil)
	}
	reading, err := p.read(t)
	if err != nil {
		return Failed(p.explain(err))
	}
	return p.compose(t, &reading)
}

// Reread reads the resource just before a send. If it is as it was approved, Reread returns the
// precondition for that send, if any. Otherwise it returns the preview that takes the old one's place.
func (p *Preview) Reread(t Ticket, approved *events.Preview) (_ *events.Precondition, changed *events.Preview) {
	if p == nil || p.read == nil {
		return nil, Failed("the configuration no longer says how to read the resource")
	}
	t.timeout = p.keys.Timeout
	reading, err := p.read(t)
	if err != nil {
		return nil, Failed(p.explain(err))
	}
	if p.state(&reading) == approved.State {
		return reading.Precondition, nil
	}
	changed = p.compose(t, &reading)
	changed.Drift = cut(&changed.Change, udiff.Unified("approved", "now", approved.Before, changed.Before))
	return nil, changed
}

// state hashes all of a reading that an approval rests on. An ETag is left out, since it also
// changes with the ignored fields.
func (p *Preview) state(r *Reading) string {
	hash := sha256.New()
	fmt.Fprintf(hash, "%t %t %q\n", r.Absent, r.Precondition != nil, r.Remark)
	hash.Write(parse(r.Content).without(p.ignore).canonical())
	return fmt.Sprintf("%x", hash.Sum(nil))
}

func (p *Preview) compose(t Ticket, reading *Reading) *events.Preview {
	preview := &events.Preview{Change: events.Change{Ignored: p.keys.Ignore}}
	var before document
	if reading != nil {
		preview.State, preview.Absent, before = p.state(reading), reading.Absent, parse(reading.Content)
		preview.Remarks = append(preview.Remarks, reading.Remark)
		if reading.Precondition != nil {
			preview.Precondition = reading.Precondition.Name
		}
	}
	prediction, err := p.predict(t)
	if err != nil {
		preview.Error = p.explain(err)
	}
	preview.Basis, preview.Removes = prediction.Basis, prediction.Removes
	preview.Remarks = slices.DeleteFunc(append(preview.Remarks, prediction.Remark), func(s string) bool { return s == "" })

	after := parse(prediction.Content)
	if prediction.Merge {
		after = before.merged(after, prediction.Untyped)
	}
	before, after = hide(p.hide, before.without(p.ignore), after.without(p.ignore))
	was, will := render(before, after, p.keys.Format)
	c := &preview.Change
	if c.Before, c.After = cut(c, was), cut(c, will); c.Basis != "" && c.Basis != events.FromPlan {
		c.Diff = cut(c, udiff.Unified("now", "afterwards", was, will))
	}
	return preview
}

// explain quotes the target's answer only where nothing is to be hidden, as it may hold the resource.
func (p *Preview) explain(err error) string {
	text := err.Error()
	if refusal, ok := errors.AsType[*Refusal](err); ok && len(refusal.Answer) > 0 && len(p.hide) == 0 {
		text += "\n" + string(refusal.Answer)
	}
	return strings.ToValidUTF8(text[:min(len(text), maxError)], "\ufffd")
}

// cut bounds one text of a change, and notes it there if that drops anything.
func cut(c *events.Change, text string) string {
	if len(text) <= maxText {
		return text
	}
	c.Truncated = true
	return strings.ToValidUTF8(strings.Clone(text[:maxText]), "")
}
