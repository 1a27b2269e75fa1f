package proxy

import (
	"net/http"
	"slices"
	"strconv"

	"github.com/inturn-gateway/inturn/lanes/api"
)

// droppedResponseHeaders are the target's headers that stop at the gateway. Apart from the hop-by-hop ones, a
// browser would apply them to the gateway's origin, which is the review page's too.
var droppedResponseHeaders = slices.Concat(hopByHop, []string{
	"Access-Control-*", "Alt-Svc", "Clear-Site-Data", "Inturn-*", "Nel", "Refresh", "Report-To",
	"Reporting-Endpoints", "Service-Worker-Allowed", "Set-Cookie", "Strict-Transport-Security",
})

// inertPolicy gives a target's HTML an origin of its own, and no scripts.
const inertPolicy = "sandbox; default-src 'none'; frame-ancestors 'none'"

func writeResult(w http.ResponseWriter, r *http.Request, result *api.Result, rewriter addressRewriter) {
	setHeaders(w.Header(), result, rewriter)
	body := api.Bytes(result.Body, result.BodyBase64)
	if r.Method != http.MethodHead {
		w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	} else if length := result.Headers["Content-Length"]; length != "" {
		w.Header().Set("Content-Length", length)
	}
	w.WriteHeader(result.Status)
	_, _ = w.Write(body) // a client that goes away cancels nothing
}

// setHeaders sets all of an answer's headers but its length.
func setHeaders(header http.Header, result *api.Result, rewriter addressRewriter) {
	header["Content-Type"] = nil // without this, net/http guesses one where the target gave none
	for name, value := range result.Headers {
		if name = http.CanonicalHeaderKey(name); !matchesAny(droppedResponseHeaders, name) {
			header.Set(name, rewriter.header(name, value))
		}
	}
	if result.Redacted {
		header.Set("Inturn-Redacted", "true")
	}
	header.Set("Content-Security-Policy", inertPolicy)
	header.Set("X-Content-Type-Options", "nosniff")
}
