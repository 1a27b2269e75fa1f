package proxy

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/inturn-gateway/inturn/cmd/internal/httpio"
	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/gateway"
)

// Headers by which a call through /t/ says what a request's fields would.
const (
	waitHeader   = "Inturn-Wait"
	reasonHeader = "Inturn-Reason"
	afterHeader  = "Inturn-After"
	keyHeader    = "Idempotency-Key"
)

// hopByHop are the headers that describe one connection and not the message.
var hopByHop = []string{"Connection", "Content-Length", "Keep-Alive", "Proxy-*", "Te", "Trailer", "Transfer-Encoding", "Upgrade"}

// droppedRequestHeaders are the request headers that stop at the gateway.
var droppedRequestHeaders = slices.Concat(hopByHop, []string{
	// Addressed to the gateway.
	"Authorization", "Cookie", "Expect", "Accept-Encoding", "Http2-Settings",
	api.SessionHeader, api.ProcessHeader, waitHeader, reasonHeader, afterHeader, keyHeader,
	// Passed on beside the call, and not as a part of it.
	"Traceparent", "Tracestate",
	// Added on the way to it.
	"Forwarded", "Via", "X-Forwarded-*", "X-Real-Ip",
	// Telemetry about the way to the gateway, which would only make the call ask.
	"Amz-Sdk-*", "Baggage", "Kubectl-*", "Sec-*", "X-Stainless-*", "X-Stripe-Client-*",
})

// parseCall turns a request to /t/ into a call, without its body, and says how to submit it.
func parseCall(r *http.Request, prefix string) (_ *api.Request, options gateway.SubmitOptions, err error) {
	target, rest := splitTarget(strings.TrimPrefix(r.RequestURI, prefix))
	if target == "" {
		return nil, options, api.Errorf(http.StatusNotFound, "the path names no target; write /t/TARGET/PATH")
	}
	if what := streamKind(r); what != "" {
		return nil, options, api.Errorf(http.StatusBadRequest, "%s never ends, so the gateway cannot record its result; make an ordinary request", what)
	}
	request := &api.Request{
		Target: target, Method: r.Method, Path: rest, Headers: map[string]string{},
		Key: r.Header.Get(keyHeader), Reason: r.Header.Get(reasonHeader), After: listed(r.Header, afterHeader),
	}
	request.TraceFrom(r.Header)
	connection := listed(r.Header, "Connection")
	for name, values := range r.Header {
		value := strings.Join(values, ", ")
		if !utf8.ValidString(value) {
			return nil, options, api.Errorf(http.StatusBadRequest, "header %s is not UTF-8; encode its value", name)
		}
		if !matchesAny(droppedRequestHeaders, name) && !slices.ContainsFunc(connection, equalFold(name)) && !ofClientSignature(r, name) {
			request.Headers[name] = value
		}
	}
	if !utf8.ValidString(r.RequestURI) {
		return nil, options, api.Errorf(http.StatusBadRequest, "the path is not UTF-8; percent-encode it")
	}
	options, err = submitOptions(r)
	return request, options, err
}

// splitTarget keeps the path and the query exactly as the client wrote them.
func splitTarget(uri string) (target, rest string) {
	target = uri
	if end := strings.IndexAny(target, "/?"); end >= 0 {
		target, rest = target[:end], target[end:]
	}
	return target, rest
}

// submitOptions takes a call without Inturn-Wait to come from a tool that knows nothing of tickets.
func submitOptions(r *http.Request) (gateway.SubmitOptions, error) {
	text := r.Header.Get(waitHeader)
	if text == "" {
		return gateway.SubmitOptions{JoinRepeat: true, WhileConnected: true}, nil
	}
	wait, err := events.ParseDuration(text)
	if err != nil || wait < 0 {
		return gateway.SubmitOptions{}, api.Errorf(http.StatusBadRequest, "header %s must be a duration with its unit, such as 30s or 5m, not %.100q", waitHeader, text)
	}
	return gateway.SubmitOptions{JoinRepeat: true, Wait: time.Duration(wait)}, nil
}

// streamKind names what a request asks for, if that is a stream that cannot be passed on.
func streamKind(r *http.Request) string {
	// An offer of h2c, which Java's client makes unasked, is one that a server may pass over.
	if upgrade := r.Header.Get("Upgrade"); upgrade != "" && upgrade != "h2c" {
		return "a protocol upgrade"
	}
	if r.Method != http.MethodGet && strings.EqualFold(r.Header.Get("Accept"), httpio.EventStreamType) {
		return "an event stream in answer to a " + r.Method
	}
	return ""
}

// matchesAny reports whether a canonical header name is in a list, where a final * stands for any ending.
func matchesAny(list []string, name string) bool {
	return slices.ContainsFunc(list, func(entry string) bool {
		prefix, open := strings.CutSuffix(entry, "*")
		return name == entry || open && strings.HasPrefix(name, prefix)
	})
}

// listed returns the items of a header that is a list.
func listed(header http.Header, name string) []string {
	items := strings.FieldsFunc(strings.Join(header.Values(name), ","), func(r rune) bool { return r == ',' || r == ' ' || r == '\t' })
	if len(items) == 0 {
		return nil
	}
	return items
}

func equalFold(a string) func(string) bool {
	return func(b string) bool { return strings.EqualFold(a, b) }
}

// sdkToken finds the token in any of the places where an SDK puts its service's key.
func sdkToken(r *http.Request) string {
	user, password, _ := r.BasicAuth()
	signer, _ := awsSigner(r)
	return cmp.Or(httpio.Credentials(r, "Bearer"), httpio.Credentials(r, "token"), password, user, signer.keyID, r.Header.Get("X-Api-Key"))
}
