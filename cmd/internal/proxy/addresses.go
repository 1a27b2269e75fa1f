package proxy

import (
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/inturn-gateway/inturn/lanes/api"
)

var (
	// linkPart matches a URL in a Link header, or quoted text, in which brackets mean nothing.
	linkPart = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|<[^>]*>`)
	// absoluteURL matches a URL among other text.
	absoluteURL = regexp.MustCompile(`(?i)\bhttps?://[^\s"<>,;]+`)
	// addressHeader matches the names of headers whose value is one address, which may be relative.
	addressHeader = regexp.MustCompile(`(^|-)(Location|Url|Uri|Link|Next|Asyncoperation)$`)
)

// proxyHeaders are those by which a proxy shows itself.
var proxyHeaders = []string{"Forwarded", "Via", "X-Forwarded-For", "X-Forwarded-Host", "X-Forwarded-Prefix", "X-Forwarded-Proto", "X-Real-Ip"}

// addressRewriter rewrites the addresses in an answer's headers, so that a client who follows one that
// points at the target comes through the gateway again, and does not take its token to the target.
type addressRewriter struct {
	request   *http.Request
	publicURL string
	call      *api.Call
}

// header returns the value of a header with its addresses rewritten.
func (b addressRewriter) header(name, value string) string {
	switch {
	case name == "Link":
		return linkPart.ReplaceAllStringFunc(value, func(part string) string {
			if part[0] != '<' {
				return b.within(part)
			}
			return "<" + b.url(part[1:len(part)-1]) + ">"
		})
	case name == "Etag" || strings.Contains(name, "-Meta-"): // opaque, or a user's own data
		return value
	case name == "Location" || name == "Content-Location" || strings.HasPrefix(value, "/") && addressHeader.MatchString(name):
		return b.url(value)
	case strings.Contains(value, "://"):
		return b.within(value)
	}
	return value
}

func (b addressRewriter) within(text string) string {
	return absoluteURL.ReplaceAllStringFunc(text, b.url)
}

func (b addressRewriter) url(reference string) string {
	ref, refErr := url.Parse(reference)
	base, baseErr := url.Parse(b.call.Destination)
	asked, askedErr := url.Parse(b.call.Destination + b.call.Path)
	if refErr != nil || baseErr != nil || askedErr != nil {
		return reference
	}
	full := asked.ResolveReference(ref)
	rest, under := strings.CutPrefix(full.RequestURI(), strings.TrimSuffix(base.EscapedPath(), "/"))
	if !sameServer(full, base) || !under || rest != "" && rest[0] != '/' && rest[0] != '?' {
		if ref.IsAbs() {
			return reference
		}
		return full.String()
	}
	if full.Fragment != "" {
		rest += "#" + full.EscapedFragment()
	}
	prefix, _ := prefixOf(b.request)
	return b.root(ref.Host != "") + prefix + b.call.Target + rest
}

// root is how the client reaches the gateway's root, as an absolute or a relative URL.
func (b addressRewriter) root(absolute bool) string {
	r := b.request
	public, _ := url.Parse(b.publicURL) // the configuration has checked it
	proxied := b.publicURL != "" && (strings.EqualFold(public.Host, r.Host) ||
		slices.ContainsFunc(proxyHeaders, func(name string) bool { return r.Header.Get(name) != "" }))
	switch {
	case proxied && absolute:
		return b.publicURL
	case proxied:
		return public.EscapedPath()
	case absolute && r.TLS != nil:
		return "https://" + r.Host
	case absolute:
		return "http://" + r.Host
	case public.Path != "": // a proxy need not show itself, and this is right with one and without
		return strings.TrimSuffix(strings.Repeat("../", strings.Count(r.URL.EscapedPath(), "/")-1), "/")
	}
	return ""
}

// sameServer overlooks the scheme, which a target behind a proxy of its own often has wrong.
func sameServer(a, b *url.URL) bool {
	host := func(u *url.URL) string {
		defaultPort := map[string]string{"http": ":80", "https": ":443"}[u.Scheme]
		return strings.TrimSuffix(u.Host, defaultPort)
	}
	return (a.Scheme == "http" || a.Scheme == "https") && strings.EqualFold(host(a), host(b))
}
