package http

import (
	"cmp"
	"net/url"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/inturn-gateway/inturn/channels"
	"github.com/inturn-gateway/inturn/channels/jsonbody"
	"github.com/inturn-gateway/inturn/channels/pattern"
)

// contentType is the type of the body as the target will be told it, or empty.
func (c *parsedCall) contentType(r *rules) string {
	return cmp.Or(c.Headers["Content-Type"], r.headers["Content-Type"])
}

// mediaType is the content type without its parameters.
func (c *parsedCall) mediaType(r *rules) string {
	media, _, _ := strings.Cut(c.contentType(r), ";")
	return strings.ToLower(strings.TrimSpace(media))
}

func mayBeJSON(media string) bool {
	return media == "" || media == jsonType || strings.HasSuffix(media, "+json") && !strings.ContainsAny(media, ", ")
}

func mayBeForm(media string) bool { return media == "" || media == formType }

// firstField returns the first of a lane's alternative fields that the call gives, with its value. Both are
// empty if they are optional and the call gives none.
func (c *parsedCall) firstField(alternatives string, r *rules) (field, value string, err error) {
	fields, optional := pattern.Alternatives(alternatives)
	for _, field := range fields {
		if value, err := c.field(field, r); err != nil || value != "" {
			return field, value, err
		}
	}
	named, media := strings.Join(fields, " or "), c.mediaType(r)
	switch source, _, _ := strings.Cut(named, "."); {
	case optional:
		return "", "", nil
	case !mayHold(media, source):
		return "", "", channels.BadRequest("the lane is named after %s, but the body's type is %.100q; send it as %s", named, media, source)
	}
	return "", "", channels.BadRequest("the lane is named after %s, which is missing; give it as text or a whole number", named)
}

func mayHold(media, source string) bool {
	return source == "query" || source == "form" && mayBeForm(media) || source == "json" && mayBeJSON(media)
}

// askField returns the first of the rules' ask_fields that the call gives, under any spelling.
func (c *parsedCall) askField(r *rules) string {
	for _, name := range r.askFields {
		for pair := range strings.FieldsFuncSeq(c.query+"&"+string(c.Body), func(r rune) bool { return r == '&' || r == ';' }) {
			key, _, _ := strings.Cut(pair, "=")
			// Rack reads [expand] and expand] as expand.
			key = strings.TrimLeft(unescapeLeniently(key), " []")
			if end := strings.IndexAny(key, " []"); end >= 0 {
				key = key[:end]
			}
			if strings.EqualFold(key, name) {
				return name
			}
		}
		if jsonbody.Find(c.Body, name).Count > 0 || r.graphQL && c.mentions(name, r) {
			return name
		}
	}
	return ""
}

// field returns the one value of a field such as form.customer, or nothing. Servers differ on which
// of several values counts, and many merge the query with the body, so any second one is refused.
func (c *parsedCall) field(field string, r *rules) (string, error) {
	source, name, _ := strings.Cut(field, ".")
	media := c.mediaType(r)
	if !mayHold(media, source) {
		return "", nil
	}
	found := map[string]*occurrences{"query": {}, "form": {}, "json": {}}
	if err := found["query"].inForm(c.query, name); err != nil {
		return "", channels.BadRequest("the lane is named after %s, but the query cannot be read (%.200v); escape it", field, err)
	}
	switch isJSON := source == "json" || source == "query" && mayBeJSON(media) && jsontext.Value(c.Body).Kind() == '{'; {
	case len(c.Body) == 0:
	case isJSON:
		if err := jsonbody.Check(c.Body); err != nil {
			return "", err
		}
		inJSON := jsonbody.Find(c.Body, name)
		found["json"] = &occurrences{inJSON.Count, inJSON.Value}
	case source == "form" || media == formType:
		if err := found["form"].inForm(string(c.Body), name); err != nil {
			return "", channels.BadRequest("the lane is named after %s, but the form cannot be read (%.200v); escape it", field, err)
		}
	}
	if found["query"].count+found["form"].count+found["json"].count > 1 {
		return "", channels.BadRequest("the lane is named after %s, which the call gives more than once; give it once", field)
	}
	if strings.TrimSpace(found[source].value) == "" {
		return "", nil
	}
	return found[source].value, nil
}

// occurrences is what a query or a body holds under one name.
type occurrences struct {
	count int    // under any spelling that a server might take for the name
	value string // under the name itself
}

func (o *occurrences) inForm(encoded, name string) error {
	values, err := url.ParseQuery(encoded)
	for key, given := range values {
		if key == name {
			o.value = given[0]
		}
		if key = pattern.FoldCase(strings.TrimSpace(key)); key == pattern.FoldCase(name) || strings.HasPrefix(key, pattern.FoldCase(name)+"[") {
			o.count += len(given)
		}
	}
	return err
}
