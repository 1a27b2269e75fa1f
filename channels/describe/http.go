package describe

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/inturn-gateway/inturn/channels/section"
	"github.com/inturn-gateway/inturn/lanes/api"
)

type httpDescriber struct{}

func (d httpDescriber) call(c *api.Call) []section.Section {
	_, query, _ := strings.Cut(c.Path, "?")
	mediaType := cmp.Or(c.FixedHeaders["Content-Type"], c.Headers["Content-Type"])
	return slices.Concat(
		section.Of("request", section.Text, d.line(c)),
		section.Minor(section.Form("query", query)),
		section.Map("headers", c.Headers),
		section.Map("headers from the configuration", c.FixedHeaders),
		section.Body("body", mediaType, c.Body+string(c.BodyBase64)),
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

func (httpDescriber) line(c *api.Call) string { return c.Method + " " + c.Path }

func (httpDescriber) publicLine(c *api.Call) string {
	path, _, _ := strings.Cut(c.Path, "?")
	return c.Method + " " + path
}

func (httpDescriber) result(r *api.Result) []section.Section {
	return slices.Concat(
		section.Minor(section.Map("headers", r.Headers)),
		section.Body("body", r.Headers["Content-Type"], string(api.Bytes(r.Body, r.BodyBase64))),
	)
}

func (httpDescriber) verdict(r *api.Result) string { return "HTTP " + strconv.Itoa(r.Status) }
