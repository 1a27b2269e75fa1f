package page

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"io"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/inturn-gateway/inturn/cmd/internal/decode"
	"github.com/inturn-gateway/inturn/cmd/internal/httpio"
	"github.com/inturn-gateway/inturn/lanes/access"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/gateway"
)

const (
	linkLife       = 5 * time.Minute
	signInLife     = 12 * time.Hour
	maxSignInBytes = 8 << 10

	keyHeader = "Inturn-Page-Key"
)

// signIn is a reviewer at one browser.
//
// Browsers send a cookie to every port of its host, so a server that an agent starts on localhost
// would get it with the reviewer's first visit. A request therefore needs the key too, which the
// page keeps in storage that only its own port can read.
type signIn struct {
	who gateway.Caller
	key string
}

type credentials struct {
	Token string `json:"token,omitzero"`
	Code  string `json:"code,omitzero"` // of a one-time link
}

type signedInAnswer struct {
	Key string `json:"key"`
}

// createLink puts the link's code in the fragment, which no request, log or referrer carries.
func (p *page) createLink(w http.ResponseWriter, r *http.Request) error {
	who, err := httpio.Identify(p.gw, r)
	if err != nil {
		return err
	}
	if err := p.gw.Authorize(who, access.SignIn); err != nil {
		return err
	}
	return writeJSON(w, api.Login{
		URL:       p.baseURL(r) + "/#/login/" + p.links.issue(who.Name, who),
		ExpiresAt: time.Now().Add(linkLife).UTC().Truncate(time.Second),
	})
}

// baseURL prefers the address by which the reviewer came, which may be the near end of a tunnel.
func (p *page) baseURL(r *http.Request) string {
	reached := p.listenURL
	if _, overTCP := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr); overTCP && p.knowsHost(r.Host) {
		scheme, _, _ := strings.Cut(p.listenURL, "://")
		reached = scheme + "://" + r.Host
	}
	return cmp.Or(p.gw.Config().PublicURL, reached)
}

func (p *page) signIn(w http.ResponseWriter, r *http.Request) error {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxSignInBytes))
	if err != nil {
		return api.Errorf(http.StatusRequestEntityTooLarge, "That is too long for a token. Paste the token alone.")
	}
	var given credentials
	if err := decode.JSON(body, &given); err != nil {
		return err
	}
	who, err := p.authenticate(given)
	if err != nil {
		return err
	}
	if err := p.gw.Authorize(who, access.SignIn); err != nil {
		return err
	}
	who.Via = "page"
	key := rand.Text()
	http.SetCookie(w, cookie(r, p.signIns.issue(who.Name, &signIn{who, key})))
	return writeJSON(w, signedInAnswer{key})
}

func (p *page) authenticate(given credentials) (gateway.Caller, error) {
	if given.Code == "" {
		return p.gw.Authenticate(given.Token)
	}
	link := p.links.redeem(given.Code)
	if link == nil {
		return gateway.Caller{}, api.Errorf(http.StatusUnauthorized, "This link has been used or has run out. Run inturn open for another, or enter your token.")
	}
	return link.value, nil
}

func (p *page) signOut(w http.ResponseWriter, r *http.Request) error {
	if current := p.currentSignIn(r); current != nil {
		current.end()
	}
	removal := cookie(r, "") //nolint:gosec // see cookie
	removal.MaxAge = -1
	http.SetCookie(w, removal)
	w.WriteHeader(http.StatusNoContent)
	return nil
}

// cookie names the port, so that two gateways on one host keep out of each other's way. It goes by
// Origin because a proxy in front may have ended TLS.
func cookie(r *http.Request, value string) *http.Cookie {
	_, port, _ := net.SplitHostPort(r.Host)
	return &http.Cookie{ //nolint:gosec // a browser would drop a Secure cookie that came in the clear
		Name: "inturn" + port, Value: value, Path: "/", HttpOnly: true, SameSite: http.SameSiteStrictMode,
		Secure: r.TLS != nil || strings.HasPrefix(r.Header.Get("Origin"), "https://"),
	}
}

func (p *page) currentSignIn(r *http.Request) *pass[*signIn] {
	for _, sent := range r.CookiesNamed(cookie(r, "").Name) {
		found := p.signIns.find(sent.Value)
		if found != nil && subtle.ConstantTimeCompare([]byte(found.value.key), []byte(r.Header.Get(keyHeader))) == 1 {
			return found
		}
	}
	return nil
}

type reviewerKey struct{}

// signedIn passes on a request for as long as its sign-in lasts. The gateway itself refuses a
// reviewer whose token has been revoked.
func (p *page) signedIn(next handler) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		current := p.currentSignIn(r)
		if current == nil {
			return api.Errorf(http.StatusUnauthorized, "You are not signed in. Reload the page to sign in.")
		}
		ctx, cancel := context.WithCancel(context.WithValue(r.Context(), reviewerKey{}, current.value.who))
		defer cancel()
		defer context.AfterFunc(current.valid, cancel)()
		return next(w, r.WithContext(ctx))
	}
}

// reviewer returns who is behind a request that signedIn let through.
func reviewer(r *http.Request) gateway.Caller {
	return r.Context().Value(reviewerKey{}).(gateway.Caller)
}
