package http

import (
	"bytes"
	"maps"
	"mime"
	"slices"
	"strings"

	"github.com/inturn-gateway/inturn/channels"
	"github.com/inturn-gateway/inturn/events"
)

// perTryHeaders are those that clients make anew for each try of one call. A * at one end of a
// name stands for any text.
var perTryHeaders = []string{
	// Names for one request.
	"*request-id", "*requestid", "*-req-id", "*correlation-id", "*correlationid", "*invocation-id", "*-attempt-id",
	"correlation-context", "request-context", "ms-cv", "x-ms-correlation-*",
	// Tracing and telemetry.
	"*traceparent", "*tracestate", "*trace-id", "*traceid", "*span-id", "*spanid", "*-trace", "*-trace-context", "*baggage",
	"b3", "x-b3-*", "x-datadog-*", "x-instana-*", "x-ot-*", "ot-tracer-*", "uberctx-*", "newrelic", "x-newrelic-*", "sw8*", "grpc-trace-bin",
	"user-agent", "*-user-agent", "x-goog-api-client", "x-stainless-*", "x-stripe-client-*", "kubectl-*", "*-client-telemetry",
	// Counts of tries, and the time that is left.
	"amz-sdk-*", "x-envoy-*", "*retry-count", "*retry-attempt", "*retry-num", "*retry-number", "*retry-reason", "x-retry", "x-retries",
	"*attempt", "*attempt-count", "*attempt-number", "grpc-previous-rpc-attempts", "grpc-timeout", "x-request-timeout", "x-request-deadline",
	// The time of sending.
	"date", "x-date", "x-amz-date", "x-ms-date", "x-goog-date", "x-sdk-date", "x-timestamp", "*request-timestamp", "*client-timestamp",
	"*request-time", "*request-date", "x-request-start", "x-queue-start",
	// Signatures, and digests of a body whose boundary may change.
	"*signature", "*signature-256", "signature-*", "x-signature-*", "*nonce", "dpop",
	"digest", "content-digest", "content-md5", "x-amz-content-sha256",
}

// perCallHeaders look like those above, but hold data or stay the same for all tries of a call.
var perCallHeaders = []string{"paypal-request-id", "repeatability-*", "x-amz-meta-*", "x-goog-meta-*", "x-ms-meta-*"}

// perTryParameters are the parts of a signature that travels in the query.
var perTryParameters = []string{
	"x-amz-date", "x-amz-signature", "x-amz-credential", "x-goog-date", "x-goog-signature", "x-goog-credential",
	"oauth_nonce", "oauth_timestamp", "oauth_signature",
}

// Identify implements [channels.Channel].
func (Channel) Identify(c *events.Call, id *channels.Identity) {
	path, query, _ := strings.Cut(c.Path, "?")
	id.Text(c.Method, path)
	id.Text(slices.DeleteFunc(strings.Split(query, "&"), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return nameIn(perTryParameters, name)
	})...)
	contentType, parts := withoutBoundary(c.Headers["Content-Type"], c.Body)
	id.Text(contentType)
	for _, name := range slices.Sorted(maps.Keys(c.Headers)) {
		if name != "Content-Type" && (!nameIn(perTryHeaders, name) || nameIn(perCallHeaders, name)) {
			id.Text(name, c.Headers[name])
		}
	}
	for _, part := range parts {
		id.Bytes(part)
	}
}

// withoutBoundary takes a multipart body apart, since clients draw its boundary at random.
func withoutBoundary(contentType string, body []byte) (string, [][]byte) {
	kind, parameters, _ := mime.ParseMediaType(contentType) // a type that does not parse has no boundary
	boundary := parameters["boundary"]
	if boundary == "" || !strings.HasPrefix(kind, "multipart/") {
		return contentType, [][]byte{body}
	}
	delete(parameters, "boundary")
	return mime.FormatMediaType(kind, parameters), bytes.Split(body, []byte("--"+boundary))
}

func nameIn(patterns []string, name string) bool {
	name = strings.ToLower(name)
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		if ending, open := strings.CutPrefix(pattern, "*"); open {
			return strings.HasSuffix(name, ending)
		}
		start, open := strings.CutSuffix(pattern, "*")
		return name == pattern || open && strings.HasPrefix(name, start)
	})
}
