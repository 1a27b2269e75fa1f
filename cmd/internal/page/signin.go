package page

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/inturn-gateway/inturn/cmd/internal/httpio"
	"github.com/inturn-gateway/inturn/lanes/access"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/gateway"
)

const (
	via = "page"

	// Browsers send a cookie to every port of its host, so a server that an agent starts on localhost
	// would get it with the reviewer's first visit. The cookie therefore holds only the claims of a
	// sign-in. Their proof comes in this header, from storage that only the page's own port can read.
	keyHeader = "Inturn-Page-Key"
)

type credentials struct {
	Token string `json:"token,omitzero"`
	Code  string `json:"code,omitzero"` // of a one-time link

	OIDC *api.SignInCode `json:"oidc,omitzero"`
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
		URL:       p.baseURL(r) + "/#/login/" + p.links.issue(who),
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

// signIn ends the sign-in that the browser had, so that its windows never act under two names.
func (p *page) signIn(w http.ResponseWriter, r *http.Request) error {
	var given credentials
	if err := readJSON(w, r, &given, "That is too long for a token. Paste the token alone."); err != nil {
		return err
	}
	signIn, err := p.newSignIn(r, given)
	if err != nil {
		return err
	}
	// A gateway that cannot write must still let its reviewers in. The browser loses the old cookie anyway.
	_ = p.endSignIn(r)
	http.SetCookie(w, cookie(r, signIn.Claims))
	return writeJSON(w, signedInAnswer{signIn.Proof})
}

func (p *page) newSignIn(r *http.Request, given credentials) (access.SignedIn, error) {
	if given.OIDC != nil {
		return p.gw.FinishPageSignIn(r.Context(), p.redirectURL(r), *given.OIDC)
	}
	who, err := p.authenticate(given)
	if err != nil {
		return access.SignedIn{}, err
	}
	return p.gw.SignIn(who)
}

func (p *page) authenticate(given credentials) (gateway.Caller, error) {
	if given.Code == "" {
		return p.gw.Authenticate(given.Token)
	}
	who, valid := p.links.redeem(given.Code)
	if !valid {
		return who, api.Errorf(http.StatusUnauthorized, "This link has been used or has run out. Run inturn open for another, or enter your token.")
	}
	return who, nil
}

func (p *page) signOut(w http.ResponseWriter, r *http.Request) error {
	if err := p.endSignIn(r); err != nil {
		return err
	}
	removal := cookie(r, "") //nolint:gosec // see cookie
	removal.MaxAge = -1
	http.SetCookie(w, removal)
	w.WriteHeader(http.StatusNoContent)
	return nil
}

func (p *page) endSignIn(r *http.Request) error {
	signIn, _, err := p.currentSignIn(r)
	if errors.Is(err, errSignedOut) {
		return nil
	} else if err != nil {
		return err
	}
	return p.gw.SignOut(signIn, via)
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

var errSignedOut = api.Errorf(http.StatusUnauthorized, "You are not signed in. Reload the page to sign in.")

// currentSignIn tries every cookie of the right name, because another port of the host can add one.
func (p *page) currentSignIn(r *http.Request) (access.SignedIn, gateway.Caller, error) {
	for _, sent := range r.CookiesNamed(cookie(r, "").Name) {
		signIn := access.SignedIn{Claims: sent.Value, Proof: r.Header.Get(keyHeader)}
		if who, err := p.gw.AuthenticateSignIn(signIn); err == nil || api.AsProblem(err).Status != http.StatusUnauthorized {
			who.Via = via
			return signIn, who, err
		}
	}
	return access.SignedIn{}, gateway.Caller{}, errSignedOut
}

type reviewerKey struct{}

// signedIn passes on a request that carries a sign-in.
func (p *page) signedIn(next handler) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		_, who, err := p.currentSignIn(r)
		if err != nil {
			return err
		}
		return next(w, r.WithContext(context.WithValue(r.Context(), reviewerKey{}, who)))
	}
}

// reviewer returns who is behind a request that signedIn let through.
func reviewer(r *http.Request) gateway.Caller {
	return r.Context().Value(reviewerKey{}).(gateway.Caller)
}
