package client

import (
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/inturn-gateway/inturn/lanes/access"
	"github.com/inturn-gateway/inturn/lanes/api"
)

// call is one request to the gateway.
type call struct {
	op    access.Operation
	name  string        // fills the route's wildcard, if it has one
	query url.Values    // empty values are left out
	page  api.Page      // of a list
	wait  time.Duration // how long the gateway may hold its answer back
	body  any           // nil sends none
}

// target returns the call's method, and its path with the query.
func (c call) target() (method, uri string, err error) {
	method, uri, _ = strings.Cut(c.op.Route(), " ")
	if before, rest, found := strings.Cut(uri, "{"); found {
		wildcard, after, _ := strings.Cut(rest, "}")
		if err := checkName(wildcard, c.name); err != nil {
			return "", "", err
		}
		uri = before + url.PathEscape(c.name) + after
	}
	if query := c.encodeQuery(); query != "" {
		uri += "?" + query
	}
	return method, uri, nil
}

// checkName refuses an empty name or a dot, with which the path would lead to another route.
func checkName(wildcard, name string) (err error) {
	if wildcard == "ref" {
		_, err = api.ParseRef(name)
	} else if name == "" || name == "." || name == ".." {
		err = api.Errorf(http.StatusBadRequest, "%q is not a valid %s", name, wildcard)
	}
	return err
}

func (c call) encodeQuery() string {
	query := url.Values{}
	for name, values := range c.query {
		for _, value := range values {
			if value != "" {
				query.Add(name, value)
			}
		}
	}
	if c.page.Cursor != "" {
		query.Set("cursor", c.page.Cursor)
	}
	if c.page.Limit != 0 {
		query.Set("limit", strconv.Itoa(c.page.Limit))
	}
	if c.wait >= time.Millisecond {
		query.Set("wait", c.wait.Round(time.Millisecond).String())
	}
	return query.Encode()
}

// flag is the value of a boolean query parameter, which is left out when it is false.
func flag(set bool) []string {
	if set {
		return []string{"true"}
	}
	return nil
}
