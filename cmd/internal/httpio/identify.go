package httpio

import (
	"net/http"
	"strings"

	"github.com/inturn-gateway/inturn/cmd/internal/peer"
	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/gateway"
)

// Identify returns who is behind a request: the holder of its bearer token, with the session and
// the process. Its error is an *api.Problem.
func Identify(gw *gateway.Gateway, r *http.Request) (gateway.Caller, error) {
	return IdentifyToken(gw, r, Credentials(r, "Bearer"))
}

// IdentifyToken is Identify for a token that was found elsewhere in the request.
func IdentifyToken(gw *gateway.Gateway, r *http.Request, token string) (gateway.Caller, error) {
	if token == "" {
		return gateway.Caller{}, api.Errorf(http.StatusUnauthorized, "the request has no token; send the header Authorization: Bearer TOKEN")
	}
	who, err := gw.Authenticate(token)
	if err != nil {
		return gateway.Caller{}, err
	}
	who.Via = via(r.UserAgent())
	if who.Role == events.Agent {
		who.Session = r.Header.Get(api.SessionHeader)
		who.Process, err = peer.Identify(r.Context(), r.Header.Get(api.ProcessHeader))
	}
	return who, err
}

// Credentials returns what follows a scheme in the Authorization header, or "" for another scheme.
func Credentials(r *http.Request, scheme string) string {
	given, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(given, scheme) {
		return ""
	}
	return strings.TrimSpace(token)
}

func via(userAgent string) string {
	switch {
	case strings.HasPrefix(userAgent, "inturn-cli/"):
		return "cli"
	case strings.HasPrefix(userAgent, "inturn-mcp/"):
		return "mcp"
	default:
		return "http"
	}
}
