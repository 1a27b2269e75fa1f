package client

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/inturn-gateway/inturn/lanes/api"
)

const (
	maxProblemBytes = 1 << 20
	// patience is how late an answer may be before the gateway is taken for dead.
	patience = time.Minute
)

// ConnectionError is a call that got no usable answer.
type ConnectionError struct {
	URL string
	// MayHaveArrived is false only when no connection was made, so the gateway did nothing.
	MayHaveArrived bool
	Err            error
}

func (e *ConnectionError) Error() string {
	if e.MayHaveArrived {
		return fmt.Sprintf("no usable answer from the gateway at %s: %v", e.URL, e.Err)
	}
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](e.Err); untrusted {
		return fmt.Sprintf("cannot trust the gateway at %s: %v; for a private CA, set INTURN_CA to its PEM file", e.URL, e.Err)
	}
	return fmt.Sprintf("cannot reach the gateway at %s: %v; check INTURN_URL and that `inturn serve` runs", e.URL, e.Err)
}

func (e *ConnectionError) Unwrap() error { return e.Err }

// encoded is a body that is JSON already.
type encoded []byte

// ask makes one call and decodes its answer. A nil body sends none.
func ask[Answer any](ctx context.Context, c *Client, method, route string, body any) (Answer, error) {
	return askWaiting[Answer](ctx, c, 0, method, route, body)
}

// askWaiting is ask for a call whose answer the gateway may hold back for a time.
func askWaiting[Answer any](ctx context.Context, c *Client, wait time.Duration, method, route string, body any) (Answer, error) {
	ctx, cancel := context.WithTimeout(ctx, min(max(wait, 0), api.MaxWait)+patience)
	defer cancel()
	var answer Answer
	response, err := c.open(ctx, method, route, body)
	if err != nil {
		return answer, err
	}
	defer response.Close()
	if err := json.UnmarshalRead(response, &answer); err != nil {
		return answer, c.broken(err)
	}
	return answer, nil
}

// tell makes one call whose answer says nothing but yes.
func (c *Client) tell(ctx context.Context, method, route string, body any) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	response, err := c.open(ctx, method, route, body)
	if err != nil {
		return err
	}
	return response.Close()
}

func encode(body any) ([]byte, error) {
	switch body := body.(type) {
	case nil:
		return nil, nil
	case encoded:
		return body, nil
	}
	payload, err := json.Marshal(body)
	if err != nil {
		return nil, api.Errorf(http.StatusBadRequest, "text must be UTF-8, and only a body or stdin may hold other bytes: %v", err)
	}
	return payload, nil
}

// refusal reads the gateway's problem. Any other answer comes from something in between, which
// cannot say what the gateway did.
func (c *Client) refusal(response *http.Response) error {
	var problem api.Problem
	err := json.UnmarshalRead(io.LimitReader(response.Body, maxProblemBytes), &problem)
	if err == nil && problem.Status == response.StatusCode && problem.Detail != "" {
		return &problem
	}
	if response.StatusCode >= http.StatusInternalServerError {
		return c.broken(fmt.Errorf("status %s", response.Status))
	}
	return api.Errorf(response.StatusCode, "%s answered %s, which is not an inturn gateway's answer (redirects are never followed); check INTURN_URL",
		c.address, response.Status)
}

func (c *Client) broken(err error) error {
	return &ConnectionError{URL: c.address, MayHaveArrived: true, Err: err}
}

// query holds a route's parameters. Empty ones are left out.
type query map[string]string

func (q query) paged(page api.Page) query {
	q["cursor"] = page.Cursor
	if page.Limit != 0 {
		q["limit"] = strconv.Itoa(page.Limit)
	}
	return q
}

func (q query) on(route string) string {
	values := url.Values{}
	for name, value := range q {
		if value != "" {
			values.Set(name, value)
		}
	}
	if len(values) == 0 {
		return route
	}
	return route + "?" + values.Encode()
}

// named returns the route of one member of a collection. An empty name or a dot would address
// another route.
func named(collection, name string) (string, error) {
	if name == "" || name == "." || name == ".." {
		return "", api.Errorf(http.StatusBadRequest, "%q names none of the %s", name, collection)
	}
	return "/v1/" + collection + "/" + url.PathEscape(name), nil
}
