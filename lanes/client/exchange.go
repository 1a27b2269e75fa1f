package client

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/inturn-gateway/inturn/lanes/api"
)

const (
	maxProblemBytes = 1 << 20
	// answerTimeout is how late an answer may be before the gateway is considered dead.
	answerTimeout = time.Minute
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

// fetch makes one call and decodes its answer.
func fetch[Answer any](ctx context.Context, c *Client, request call) (Answer, error) {
	ctx, cancel := context.WithTimeout(ctx, min(max(request.wait, 0), api.MaxWait)+answerTimeout)
	defer cancel()
	var answer Answer
	response, err := c.open(ctx, request)
	if err != nil {
		return answer, err
	}
	defer response.Close()
	if err := json.UnmarshalRead(response, &answer); err != nil {
		return answer, c.broken(err)
	}
	return answer, nil
}

// do makes one call whose answer has no content.
func (c *Client) do(ctx context.Context, request call) error {
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	response, err := c.open(ctx, request)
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
