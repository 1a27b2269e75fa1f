package waiters

import (
	"bytes"
	"hash/maphash"
	"maps"
	"mime"
	"slices"
	"strings"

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

// CallID is the same for every try of one call by one agent. It holds only within this process.
type CallID uint64

var callSeed = maphash.MakeSeed()

// Identify returns the id of an agent's call. It covers what the agent asked for, and nothing that
// the configuration adds.
func Identify(agent string, a *events.Admission) CallID {
	var h maphash.Hash
	h.SetSeed(callSeed)
	text := func(list ...string) {
		for _, s := range list {
			maphash.WriteComparable(&h, len(s))
			h.WriteString(s)
		}
		maphash.WriteComparable(&h, -1)
	}
	c := &a.Call
	path, query, _ := strings.Cut(c.Path, "?")
	text(agent, c.Target, c.Method, path, c.Command)
	text(slices.DeleteFunc(strings.Split(query, "&"), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return nameIn(perTryParameters, name)
	})...)
	text(a.After...)
	maphash.WriteComparable(&h, a.Policy.Read)

	contentType, parts := withoutBoundary(c.Headers["Content-Type"], c.Body)
	text(contentType)
	for _, name := range slices.Sorted(maps.Keys(c.Headers)) {
		if name != "Content-Type" && (!nameIn(perTryHeaders, name) || nameIn(perCallHeaders, name)) {
			text(name, c.Headers[name])
		}
	}
	for _, part := range append(parts, c.Stdin) {
		maphash.WriteComparable(&h, len(part))
		h.Write(part)
	}
	return CallID(h.Sum64())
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
