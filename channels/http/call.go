package http

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/inturn-gateway/inturn/channels"
	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/api"
)

// maxMethod bounds the length of a method.
const maxMethod = 64

// parsedCall is a call on its way through routing. It implements [channels.Request].
type parsedCall struct {
	events.Call
	target      *Target
	impliedType string // of the body, unless a header says otherwise

	// Match sets the rest.
	requestPath
	op    operation // empty unless the call is GraphQL
	route *route    // nil if the call matches no action
}

// Parse implements [channels.Target].
func (t *Target) Parse(req *api.Request) (channels.Request, error) {
	switch {
	case !isMethod(req.Method) || len(req.Method) > maxMethod:
		return nil, channels.BadRequest("%.100q is not a method; write one in capitals, such as GET or POST", req.Method)
	case req.Method == http.MethodConnect || req.Method == http.MethodTrace:
		return nil, channels.BadRequest("%s would open a tunnel or echo the credential; use another method", req.Method)
	}
	c := &parsedCall{Call: events.Call{Method: req.Method, Path: req.Path}, target: t}
	if namesNoPath(c.Path) && (t.URL.Path == "" || t.endsInSlash) {
		c.Path = "/" + c.Path
	}
	if len(req.Query) > 0 {
		separator := "?"
		if strings.Contains(c.Path, "?") {
			separator = "&"
		}
		c.Path += separator + encodeForm(req.Query)
	}
	if c.Path = escapePath(c.Path); len(c.Path) > api.MaxLineBytes {
		return nil, channels.TooLarge("the path with its query is", api.MaxLineBytes)
	}
	var err error
	if c.Headers, err = agentHeaders(req.Headers); err != nil {
		return nil, err
	}
	if c.Body, c.impliedType, err = requestBody(req, t.maxBody); err != nil {
		return nil, err
	}
	return c, nil
}

// Reparse implements [channels.Target].
func (t *Target) Reparse(call *events.Call) (channels.Request, error) {
	return &parsedCall{Call: events.Call{Method: call.Method, Path: call.Path, Headers: call.Headers, Body: call.Body}, target: t}, nil
}

// rules returns those of the action that the call matches, or else the target's.
func (c *parsedCall) rules() *rules {
	if c.route != nil {
		return c.route.rules
	}
	return &c.target.rules
}

func (c *parsedCall) Build(policy *events.Policy) (call events.Call, mustAsk []string, err error) {
	r := c.rules()
	unusual, err := r.checkHeaders(c.target, &c.Call)
	if err != nil {
		return call, nil, err
	}
	if unusual != "" {
		mustAsk = append(mustAsk, fmt.Sprintf("sets the header %.100s, which is not in allow_headers", unusual))
	}
	if field := c.askField(r); field != "" {
		mustAsk = append(mustAsk, "gives the field "+field+", which is in ask_fields")
	}
	policy.GraphQL = string(c.op)
	call = c.Call
	call.FixedHeaders = r.headers
	if policy.Read {
		return call, mustAsk, nil
	}
	call.IdempotencyHeader = r.idempotencyHeader
	if c.route != nil && c.route.Action.TicketField != "" {
		call.TicketField = c.route.Action.TicketField
		err = checkTicketField(call.Body, call.TicketField)
	}
	return call, mustAsk, err
}
