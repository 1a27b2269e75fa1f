package http

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/inturn-gateway/inturn/channels/section"
	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/api"
)

// ShowCall implements [channels.Describer].
func (Channel) ShowCall(c *events.Call) api.Call {
	shown := api.Call{
		Method: c.Method, Path: c.Path, Headers: c.Headers, FixedHeaders: c.FixedHeaders, Form: formFields(c),
		TicketField: c.TicketField, IdempotencyHeader: c.IdempotencyHeader,
	}
	shown.Body, shown.BodyBase64 = api.Split(c.Body)
	return shown
}

// formFields decodes a form body, in its order. It gives nil unless every field decodes to text.
func formFields(c *events.Call) []api.Field {
	kind := cmp.Or(c.FixedHeaders["Content-Type"], c.Headers["Content-Type"])
	if len(c.Body) == 0 || len(kind) < len(formType) || !strings.EqualFold(kind[:len(formType)], formType) {
		return nil
	}
	var fields []api.Field
	for pair := range strings.SplitSeq(string(c.Body), "&") {
		rawName, rawValue, _ := strings.Cut(pair, "=")
		name, nameErr := url.QueryUnescape(rawName)
		value, valueErr := url.QueryUnescape(rawValue)
		if _, binary := api.Split([]byte(name + "=" + value)); nameErr != nil || valueErr != nil || binary != nil {
			return nil
		}
		if pair != "" {
			fields = append(fields, api.Field{Name: name, Value: value})
		}
	}
	return fields
}

// CallSections implements [channels.Describer].
func (ch Channel) CallSections(c *api.Call) []section.Section {
	_, query, _ := strings.Cut(c.Path, "?")
	mediaType := cmp.Or(c.FixedHeaders["Content-Type"], c.Headers["Content-Type"])
	body := c.Body + string(c.BodyBase64)
	var push []section.Section
	if body != "" && isPush(c.Path) {
		push = pushSections(body)
	}
	return slices.Concat(
		section.Of("request", section.Text, ch.Line(c)),
		push,
		section.Minor(section.Form("query", query)),
		section.Map("headers", c.Headers),
		section.Map("headers from the configuration", c.FixedHeaders),
		section.Body("body", mediaType, body),
		additions(c),
	)
}

// additions names what the gateway puts into a request.
func additions(c *api.Call) (notes []section.Section) {
	if c.TicketField != "" {
		notes = section.Of("adds", section.Note, "the ticket number to the body, as "+strconv.Quote(c.TicketField))
	}
	if c.IdempotencyHeader != "" {
		notes = append(notes, section.Of("adds", section.Note, "the header "+c.IdempotencyHeader+", so a lost answer is retried")...)
	}
	return notes
}

// Line implements [channels.Describer].
func (Channel) Line(c *api.Call) string { return c.Method + " " + c.Path }

// PublicLine implements [channels.Describer].
func (Channel) PublicLine(c *api.Call) string {
	path, _, _ := strings.Cut(c.Path, "?")
	return c.Method + " " + path
}

// ShowResult implements [channels.Describer].
func (Channel) ShowResult(r *events.Result) api.Result {
	shown := api.Result{Status: r.Status, Headers: r.Headers, Length: r.Length, SHA256: r.SHA256}
	shown.Body, shown.BodyBase64 = api.Output(r.Body)
	return shown
}

// ResultSections implements [channels.Describer].
func (Channel) ResultSections(r *api.Result) []section.Section {
	return slices.Concat(
		section.Minor(section.Map("headers", r.Headers)),
		section.Minor(passedOn(r)),
		section.Body("body", r.Headers["Content-Type"], string(api.Bytes(r.Body, r.BodyBase64))),
	)
}

// passedOn describes a body of which the ticket has only the start.
func passedOn(r *api.Result) []section.Section {
	if r.SHA256 == "" || !r.Truncated {
		return nil
	}
	return section.Of("passed on", section.Note, strconv.FormatInt(r.Length, 10)+" bytes, with the SHA-256 "+r.SHA256)
}

// Verdict implements [channels.Describer].
func (Channel) Verdict(r *api.Result) string { return "HTTP " + strconv.Itoa(r.Status) }

// Defers implements [channels.Deferrer].
func (Channel) Defers(r *api.Result) bool { return r.Status == http.StatusAccepted }

// Output implements [channels.Describer].
func (Channel) Output(r *api.Result) (stdout, stderr []byte) {
	return api.Bytes(r.Body, r.BodyBase64), nil
}
