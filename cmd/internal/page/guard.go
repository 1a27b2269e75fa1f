package page

import (
	"net/http"
	"net/netip"
	"net/url"
	"strings"

	"github.com/inturn-gateway/inturn/lanes/api"
)

// safetyHeaders go on every answer. Trusted Types with no policy leave a script no way to turn a
// string into markup.
var safetyHeaders = map[string]string{
	"Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
		"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'",
	"Cross-Origin-Opener-Policy":   "same-origin",
	"Cross-Origin-Resource-Policy": "same-origin",
	"Referrer-Policy":              "same-origin",
	"X-Content-Type-Options":       "nosniff",
	"X-Frame-Options":              "DENY",
}

// guarded refuses what another site could make a reviewer's browser send.
func (p *page) guarded(next handler) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		for name, value := range safetyHeaders {
			w.Header().Set(name, value)
		}
		if !p.knowsHost(r.Host) {
			return api.Errorf(http.StatusForbidden,
				"the review page is not served as %.200q; if that is this gateway's name, set public_url in the configuration", r.Host)
		}
		if err := p.origins.Check(r); err != nil {
			return api.Errorf(http.StatusForbidden, "%v; use the review page itself, or the API under /v1 with a token", err)
		}
		return next(w, r)
	}
}

func (p *page) knowsHost(host string) bool {
	config := p.gw.Config()
	return knownHost(host, "//"+config.Listen, config.PublicURL)
}

// knownHost keeps out a site that has pointed its own name at the gateway's address. It ignores the
// port, which a tunnel changes. A listener on every address answers to any address, but to no name.
func knownHost(host string, ownURLs ...string) bool {
	name := hostname("//" + host)
	address, err := netip.ParseAddr(name)
	if name == "localhost" || address.IsLoopback() {
		return true
	}
	for _, own := range ownURLs {
		ownName := hostname(own)
		ownAddress, _ := netip.ParseAddr(ownName)
		everywhere := ownAddress.IsUnspecified() || strings.HasPrefix(own, "//:")
		if name != "" && name == ownName || everywhere && err == nil {
			return true
		}
	}
	return false
}

func hostname(rawURL string) string {
	parsed, err := url.Parse(rawURL)
	if err != nil {
		return ""
	}
	return strings.ToLower(parsed.Hostname())
}
