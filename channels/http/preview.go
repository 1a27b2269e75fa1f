package http

import (
	"bytes"
	"net/http"
	"net/url"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/inturn-gateway/inturn/channels"
	"github.com/inturn-gateway/inturn/channels/probe"
	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/config/yamlfile"
)

// maxFormDepth bounds the brackets in the name of a form's field that are shown as nesting.
const maxFormDepth = 16

type previewKeys struct {
	Get     string      `json:"get,omitzero" jsonschema:"Path of the resource: a template with the pattern's parameters, or {request.path}."`
	DryRun  *dryRunKeys `json:"dry_run,omitzero" jsonschema:"How to make the target answer a POST, PUT or PATCH without applying it."`
	IfMatch bool        `json:"if_match,omitzero" jsonschema:"Send the ETag of the last read with the write."`
	probe.PreviewKeys
}

// preview is the HTTP side of an action's preview.
type preview struct {
	target *Target
	*previewKeys
}

func (t *Target) readPreview(at yamlfile.Pos, a *channels.Action, keys *previewKeys) *probe.Preview {
	p := preview{t, keys}
	if keys.DryRun != nil {
		keys.DryRun.check(at.In("dry_run"), a)
	}
	if keys.Get != "" {
		checkGet(at.In("get"), a, keys.Get)
		return keys.NewPreview(at, a, &info, p.read, p.predict)
	}
	if at.Refuse("needs get", "if_match"); keys.DryRun == nil {
		at.Errorf(`give the path of the resource, as in get: "/documents/{id}"`)
	}
	return keys.NewPreview(at, a, &info, nil, p.predict)
}

func (p preview) read(ticket probe.Ticket) (probe.Reading, error) {
	c, err := p.target.probed(ticket)
	if err != nil {
		return probe.Reading{}, err
	}
	reading, err := c.get(p.Get)
	if err != nil {
		return reading, err
	}
	if reading.Absent {
		reading.Content = nil
	}
	if p.IfMatch {
		reading.Precondition, reading.Remark = c.precondition(&reading)
	}
	return reading, nil
}

// precondition returns the header that holds the write to the version that was read, or why there is none.
func (c probedCall) precondition(r *probe.Reading) (_ *events.Precondition, remark string) {
	switch etag := r.Result.Headers["Etag"]; {
	case c.Headers["If-Match"]+c.Headers["If-None-Match"] != "":
		return nil, "The call has a condition of its own, so the gateway adds no If-Match."
	case r.Absent:
		return &events.Precondition{Name: "If-None-Match", Value: "*"}, ""
	case etag == "" || strings.HasPrefix(etag, "W/"): // a weak one never matches
		return nil, "The read gave no strong ETag, so the write goes without If-Match."
	default:
		return &events.Precondition{Name: "If-Match", Value: etag}, ""
	}
}

func (p preview) predict(ticket probe.Ticket) (probe.Prediction, error) {
	c, err := p.target.probed(ticket)
	if err != nil {
		return probe.Prediction{}, err
	}
	read, _ := c.path(p.Get) // the read has reported any error
	prediction := c.fromRequest(withoutQuery(read) == withoutQuery(c.Path))
	if c.unusual != "" {
		prediction.Remark = "The call has a header that is not in allow_headers. The preview was taken without it, and may show another resource."
		return prediction, nil
	}
	if p.DryRun == nil {
		return prediction, nil
	}
	call, remark := p.DryRun.of(c)
	if prediction.Remark = remark; call == nil {
		return prediction, nil
	}
	switch result, err := ticket.Send(*call); {
	case err != nil:
		return probe.Prediction{}, err
	case result.Status/100 != 2:
		return probe.Prediction{}, refusal("the dry run", result)
	case len(bytes.TrimSpace(result.Body)) == 0:
		prediction.Remark = "The target accepted the dry run, and answered with no content."
		return prediction, nil
	default:
		return probe.Prediction{Basis: events.FromDryRun, Content: result.Body}, nil
	}
}

// fromRequest sets the request against the resource. Only a call to the very path that was read can
// be taken to replace or delete it.
func (c probedCall) fromRequest(samePath bool) probe.Prediction {
	media := c.mediaType(c.rules())
	switch replaces := c.Method == http.MethodPut && samePath; {
	case c.Method == http.MethodDelete && samePath:
		return probe.Prediction{Basis: events.FromRequest, Removes: true}
	case c.Method == http.MethodDelete || len(c.Body) == 0 && !replaces || media == "application/json-patch+json":
		return probe.Prediction{}
	case media == formType:
		if fields := formAsJSON(string(c.Body)); fields != nil {
			return probe.Prediction{Basis: events.FromRequest, Content: fields, Merge: true, Untyped: true}
		}
		return probe.Prediction{}
	default:
		return probe.Prediction{Basis: events.FromRequest, Content: c.Body, Merge: !replaces}
	}
}

// formAsJSON nests a field such as metadata[plan]. It gives nil for a form that does not decode.
func formAsJSON(encoded string) []byte {
	form, err := url.ParseQuery(encoded)
	if err != nil {
		return nil
	}
	fields := jsonObject{}
	for name, values := range form {
		if strings.Count(name, "[")+strings.Count(name, ".") > maxFormDepth {
			return nil
		}
		fields.set(strings.NewReplacer("[]", "", "[", ".", "]", "").Replace(name), strings.Join(values, ", "))
	}
	object, _ := json.Marshal(fields) // nil if a value is not UTF-8
	return object
}
