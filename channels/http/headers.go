package http

import (
	"net/http"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/inturn-gateway/inturn/channels"
	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/api"
)

// safeHeaders change neither who a call is from nor what it acts on. Stock clients add most of them
// unasked. A final * stands for any ending.
var safeHeaders = []string{
	"Accept", "Accept-Charset", "Accept-Language", "Content-Language", "Content-Type", "Time-Zone",
	// Caching and conditions
	"Cache-Control", "If-Match", "If-Modified-Since", "If-None-Match", "If-Unmodified-Since", "Pragma",
	// What the client is
	"Dnt", "Kubectl-Command", "Kubectl-Session", "Priority", "Sec-Ch-*", "Sec-Fetch-*", "Sec-Gpc", "Upgrade-Insecure-Requests",
	"User-Agent", "X-Amz-User-Agent", "X-Goog-Api-Client", "X-Requested-With",
	// Checks on the message
	"Content-Digest", "Content-Md5", "Date", "Digest", "Repr-Digest",
	// Tracing
	"B3", "Correlation-Id", "Elastic-Apm-Traceparent", "Newrelic", "Postman-Token", "Request-Context", "Request-Id",
	"Sentry-Trace", "Traceparent", "Tracestate", "Uber-Trace-Id", "X-Amzn-Trace-Id", "X-B3-*", "X-Cloud-Trace-Context",
	"X-Correlation-Id", "X-Datadog-*", "X-Ms-Client-Request-Id", "X-Request-Id",
}

func isSafe(name string) bool {
	return slices.ContainsFunc(safeHeaders, func(entry string) bool {
		prefix, open := strings.CutSuffix(entry, "*")
		return name == entry || open && strings.HasPrefix(name, prefix)
	})
}

// reservedHeaders frame a request, or make a server act on another host, method or path.
var reservedHeaders = []string{
	"Connection", "Content-Length", "Expect", "Host", "Http2-Settings", "Keep-Alive", "Te", "Trailer",
	"Transfer-Encoding", "Upgrade",
	"X-Http-Method", "X-Http-Method-Override", "X-Method-Override", "X-Original-Url", "X-Rewrite-Url",
}

// dashed is a header's name as servers behind CGI see it: to them, _ and - are one.
func dashed(name string) string { return http.CanonicalHeaderKey(strings.ReplaceAll(name, "_", "-")) }

func sameHeader(a, b string) bool { return dashed(a) == dashed(b) }

func isReserved(name string) bool {
	name = dashed(name)
	return slices.Contains(reservedHeaders, name) || strings.HasPrefix(name, "Inturn-") || strings.HasPrefix(name, "Proxy-")
}

// agentHeaders returns the headers of a request by canonical name.
func agentHeaders(given map[string]string) (map[string]string, error) {
	if len(given) == 0 {
		return nil, nil
	}
	headers, total := make(map[string]string, len(given)+1), 0
	for name, value := range given {
		if total += len(name) + len(value); total > api.MaxLineBytes {
			return nil, channels.TooLarge("the headers are", api.MaxLineBytes)
		}
		if !httpguts.ValidHeaderFieldName(name) {
			return nil, channels.BadRequest("%.100q is not a header's name; write it as in If-Match", name)
		}
		name = http.CanonicalHeaderKey(name)
		if _, twice := headers[name]; twice {
			return nil, channels.BadRequest("the header %.100s is given twice, in different letter case; keep one", name)
		}
		if !httpguts.ValidHeaderFieldValue(value) {
			return nil, channels.BadRequest("the header %.100s holds a line break or control character; remove it", name)
		}
		headers[name] = strings.Trim(value, " \t")
	}
	// An answer is searched for secrets and stored, so the agent does not get to have it compressed.
	delete(headers, "Accept-Encoding")
	return headers, nil
}

// checkHeaders refuses those that are not the agent's to set. It returns the first, by name, that
// makes the call ask.
func (r *rules) checkHeaders(t *Target, call *events.Call) (unusual string, err error) {
	for name, value := range call.Headers {
		fixed, isFixed := r.headers[name]
		switch {
		case isFixed && fixed != value:
			return "", channels.BadRequest("the configuration fixes the header %s at %q; leave it out", name, fixed)
		case t.Credential.sets(name):
			return "", channels.BadRequest("the header %s carries the credential, which the gateway adds; leave it out", name)
		case sameHeader(name, r.idempotencyHeader):
			return "", channels.BadRequest("the gateway sets the header %s for each ticket; leave it out, and use key to name the request", name)
		case isFixed, isSafe(name), slices.Contains(r.allowHeaders, name):
		case isReserved(name):
			return "", channels.BadRequest("only the gateway may set the header %.100s; leave it out", name)
		case unusual == "" || name < unusual:
			unusual = name
		}
	}
	return unusual, nil
}
