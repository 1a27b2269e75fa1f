package client

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptrace"
	"strings"
	"sync/atomic"

	"github.com/inturn-gateway/inturn/lanes/api"
)

// node is one address of a gateway.
type node struct {
	address   string // as the user wrote it, for errors
	base      string
	transport *http.Transport
}

func newNodes(options Options) (nodes []node, _ error) {
	for address := range strings.SplitSeq(options.URL, ",") {
		options.URL = trim(address)
		base, transport, err := newTransport(options)
		if err != nil {
			return nil, err
		}
		nodes = append(nodes, node{options.URL, base, transport})
	}
	return nodes, nil
}

// open makes one call and returns the body of its 2xx answer. It begins with the node that last
// answered, and goes on to the next only if the call surely had no effect.
func (c *Client) open(ctx context.Context, request call) (answer io.ReadCloser, err error) {
	method, route, err := request.target()
	if err != nil {
		return nil, err
	}
	payload, err := encode(request.body)
	if err != nil {
		return nil, err
	}
	first := int(c.preferred.Load())
	for i := range c.nodes {
		var unsent bool
		answer, unsent, err = c.openAt(ctx, c.nodes[(first+i)%len(c.nodes)], method, route, payload)
		problem, refused := errors.AsType[*api.Problem](err)
		if err == nil || refused && problem.Status != http.StatusServiceUnavailable || errors.Is(ctx.Err(), context.Canceled) {
			break
		}
		c.preferred.Store(int64((first + i + 1) % len(c.nodes)))
		if ctx.Err() != nil || !unsent && method != http.MethodGet {
			break
		}
	}
	return answer, err
}

// openAt also reports whether a call that failed surely reached no gateway.
func (c *Client) openAt(ctx context.Context, n node, method, route string, payload []byte) (_ io.ReadCloser, unsent bool, _ error) {
	var connected atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		GotConn: func(httptrace.GotConnInfo) { connected.Store(true) },
	})
	request, err := http.NewRequestWithContext(ctx, method, n.base+route, bytes.NewReader(payload))
	if err != nil {
		return nil, true, err
	}
	request.Header = c.header.Clone()
	if payload != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	response, err := n.transport.RoundTrip(request)
	if err != nil {
		return nil, !connected.Load(), &ConnectionError{URL: n.address, MayHaveArrived: connected.Load(), Err: err}
	}
	if response.StatusCode/100 != 2 {
		defer response.Body.Close()
		return nil, response.Header.Get(api.UnservedHeader) != "", c.refusal(response)
	}
	return response.Body, false, nil
}
