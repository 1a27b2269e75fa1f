package http

import (
	"bytes"
	"mime"
	"net/url"
	"strings"

	"github.com/inturn-gateway/inturn/channels"
	"github.com/inturn-gateway/inturn/lanes/expr"
)

var facts = map[string]expr.Type{
	"method": expr.Text, "path": expr.Text, "query": expr.Fields, "headers": expr.Fields, "json": expr.Data, "form": expr.Fields,
}

// Fact implements [channels.Request]. Many servers merge the query with the body, so a field that
// one of them gives cannot be looked up in the other.
func (c *parsedCall) Fact(name string) expr.Value {
	switch name {
	case "method":
		return expr.String(c.Method)
	case "path":
		escaped, _, _ := strings.Cut(c.Path, "?")
		return expr.String(unescapeLeniently(strings.ReplaceAll(escaped, "+", "%2B")))
	case "headers":
		return expr.Headers(channels.Overlay(c.rules().headers, c.Headers))
	case "query":
		if body, kind := c.bodyFact(); kind != "" {
			return expr.Merged(formFact(c.query, "query"), body)
		}
		return formFact(c.query, "query")
	default:
		body, kind := c.bodyFact()
		if kind != name && len(c.Body) > 0 {
			return expr.Unreadable("the body's type is %.100q, which is not %s", c.contentType(c.rules()), name)
		}
		return expr.Merged(body, formFact(c.query, "query"))
	}
}

// bodyFact reads the body as its type says. The kind is "json", "form", or empty for any other type.
func (c *parsedCall) bodyFact() (body expr.Value, kind string) {
	media, params, err := mime.ParseMediaType(c.contentType(c.rules()))
	switch {
	case len(c.Body) == 0:
		return expr.Strings(nil), ""
	case media == formType:
		body, kind = formFact(string(c.Body), "form"), "form"
	case c.contentType(c.rules()) == "" && !bytes.ContainsRune(c.Body, '='): // or it might be taken for a form
		body, kind, err = expr.JSON(c.Body), "json", nil
	case media != "" && mayBeJSON(media):
		body, kind = expr.JSON(c.Body), "json"
	default:
		return nil, ""
	}
	charset := strings.ToLower(params["charset"])
	if err != nil || charset != "" && charset != "utf-8" && charset != "utf8" || c.Headers["Content-Encoding"] != "" {
		body = expr.Unreadable("the body is not plain UTF-8 by its headers")
	}
	return body, kind
}

func formFact(encoded, part string) expr.Value {
	form, err := url.ParseQuery(encoded)
	if err != nil {
		return expr.Unreadable("the %s is not well escaped", part)
	}
	for name, values := range form {
		// A query may well repeat a name, and then only that field is unreadable.
		if part == "form" && len(values) > 1 && !strings.Contains(name, "[]") {
			return expr.Unreadable("the form gives the field %.100q twice", name)
		}
	}
	return expr.Form(form)
}
