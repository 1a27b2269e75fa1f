package http

import (
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/inturn-gateway/inturn/channels"
	"github.com/inturn-gateway/inturn/channels/evidence"
)

// pollPath expands Until.Get into a path from the root of the target's host.
//
// A template that starts with a placeholder starts with an address that the target gave, which is
// resolved as a browser would. Any other starts, like a call's path, at the target's base URL.
func (c *client) pollPath(d channels.Dispatch, a *answer) (string, error) {
	template := d.Policy.Until.Get
	address, err := expand(template, d.Call.Path, func(name string) (string, error) { return placeholder(name, d, a) })
	if err != nil {
		return "", err
	}
	if !strings.HasPrefix(template, "{") {
		address = c.basePath + address
	}
	called, err := url.Parse(d.Call.Destination + d.Call.Path)
	if err != nil {
		return "", err
	}
	polled, err := called.Parse(address)
	if err != nil {
		return "", err
	}
	if polled.Scheme != called.Scheme || !strings.EqualFold(hostPort(polled), hostPort(called)) || polled.User != nil {
		return "", fmt.Errorf("%s is not on the target's host", polled.Redacted())
	}
	path := strings.ReplaceAll(polled.RequestURI(), " ", "%20")
	switch {
	case strings.HasPrefix(path, "//") || path != evidence.ValidText(path):
		return "", fmt.Errorf("%q is not a plain path", path)
	case c.keys.Redactor().String(path) != path:
		return "", errors.New("the address holds a secret, and would have to be stored")
	}
	return path, c.target.checkPoll(path)
}

// expand fills the placeholders of a template. A value that does not open the template is escaped,
// so that it cannot add segments to the path or fields to the query.
func expand(template, callPath string, valueOf func(name string) (string, error)) (string, error) {
	// A slash in a parameter of the pattern parted segments, unless the call had it escaped.
	slashesPart := !strings.Contains(strings.ToUpper(callPath), "%2F")
	var out strings.Builder
	for {
		literal, rest, found := strings.Cut(template, "{")
		out.WriteString(literal)
		if !found {
			return out.String(), nil
		}
		var name string
		name, template, _ = strings.Cut(rest, "}")
		name = strings.TrimSuffix(name, "...")
		value, err := valueOf(name)
		switch {
		case err != nil:
			return "", err
		case value == "":
			return "", fmt.Errorf("{%s} is empty", name)
		case out.Len() == 0:
		case strings.Contains(out.String(), "?"):
			value = url.QueryEscape(value)
		case strings.Contains("/"+value+"/", "/../") || value == ".":
			return "", fmt.Errorf("{%s} is %q, which would name another path", name, value)
		case slashesPart && !strings.Contains(name, "."):
			value = strings.ReplaceAll(url.PathEscape(value), "%2F", "/")
		default:
			value = url.PathEscape(value)
		}
		out.WriteString(value)
	}
}

func placeholder(name string, d channels.Dispatch, a *answer) (string, error) {
	if header, ok := strings.CutPrefix(name, "header."); ok {
		values := a.header.Values(header)
		if len(values) != 1 {
			return "", fmt.Errorf("the answer has %d %s headers, and until.get needs one", len(values), header)
		}
		return values[0], nil
	}
	if path, ok := strings.CutPrefix(name, "json."); ok {
		return a.field(path)
	}
	return d.Policy.Params[name], nil
}
