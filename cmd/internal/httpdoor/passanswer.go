package httpdoor

import (
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/inturn-gateway/inturn/lanes/api"
)

// notAnswered are the target's headers that stop at the gateway. Past the hop-by-hop ones, a
// browser would apply them to the gateway's origin, which is the review page's too.
var notAnswered = slices.Concat(hopByHop, []string{
	"Access-Control-*", "Alt-Svc", "Clear-Site-Data", "Inturn-*", "Nel", "Refresh", "Report-To",
	"Reporting-Endpoints", "Service-Worker-Allowed", "Set-Cookie", "Strict-Transport-Security",
})

// inertPolicy gives a target's HTML an origin of its own, and no scripts.
const inertPolicy = "sandbox; default-src 'none'; frame-ancestors 'none'"

// linkTarget matches a URL in a Link header, and quoted text so as to pass over it.
var linkTarget = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|<[^>]*>`)

func answerAsTarget(w http.ResponseWriter, r *http.Request, result *api.Result, back wayBack) {
	header := w.Header()
	header["Content-Type"] = nil // without this, net/http guesses one where the target gave none
	for name, value := range result.Headers {
		switch name = http.CanonicalHeaderKey(name); {
		case name == "Location" || name == "Content-Location":
			header.Set(name, back.url(value))
		case name == "Link":
			header.Set(name, back.links(value))
		case name == "Content-Length" && r.Method == http.MethodHead, !among(notAnswered, name):
			header.Set(name, value)
		}
	}
	header.Set("Content-Security-Policy", inertPolicy)
	header.Set("X-Content-Type-Options", "nosniff")

	body := api.Bytes(result.Body, result.BodyBase64)
	if r.Method != http.MethodHead {
		header.Set("Content-Length", strconv.Itoa(len(body)))
	}
	w.WriteHeader(result.Status)
	_, _ = w.Write(body) // a client that goes away cancels nothing
}

// wayBack rewrites the URLs in an answer, so that a client who follows one that points at the
// target comes through the gateway again, and does not take its token to the target.
type wayBack struct {
	origin string
	prefix string
	call   *api.Call
}

func (b wayBack) links(header string) string {
	return linkTarget.ReplaceAllStringFunc(header, func(match string) string {
		if match[0] != '<' {
			return match
		}
		return "<" + b.url(match[1:len(match)-1]) + ">"
	})
}

func (b wayBack) url(reference string) string {
	ref, refErr := url.Parse(reference)
	base, baseErr := url.Parse(b.call.Destination)
	if refErr != nil || baseErr != nil {
		return reference
	}
	asked, err := url.Parse(b.call.Destination + b.call.Path)
	if err != nil {
		return reference
	}
	full := asked.ResolveReference(ref)
	rest, under := strings.CutPrefix(full.RequestURI(), strings.TrimSuffix(base.EscapedPath(), "/"))
	if !sameOrigin(full, base) || !under || rest != "" && rest[0] != '/' && rest[0] != '?' {
		return full.String()
	}
	through := b.prefix + b.call.Target + rest
	if full.Fragment != "" {
		through += "#" + full.EscapedFragment()
	}
	if ref.Host == "" {
		return through
	}
	return b.origin + through
}

func sameOrigin(a, b *url.URL) bool {
	host := func(u *url.URL) string {
		defaultPort := map[string]string{"http": ":80", "https": ":443"}[u.Scheme]
		return strings.TrimSuffix(u.Host, defaultPort)
	}
	return a.Scheme == b.Scheme && strings.EqualFold(host(a), host(b))
}
