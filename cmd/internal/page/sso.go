package page

import (
	"net/http"
	"net/url"
	"strconv"

	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/sso"
)

// callbackPath is where the OpenID provider sends the browser back, for the page and for inturn login.
const callbackPath = "/ui/oidc/callback"

type ssoView struct {
	Provider string `json:"provider,omitzero"` // its host, if there is one
}

func (p *page) redirectURL(r *http.Request) string { return p.baseURL(r) + callbackPath }

func (p *page) describeSSO(w http.ResponseWriter, _ *http.Request) error {
	var view ssoView
	if settings := p.gw.Config().OIDC; settings != nil {
		view.Provider = hostname(settings.Issuer)
	}
	return writeJSON(w, view)
}

func (p *page) beginSSO(w http.ResponseWriter, r *http.Request) error {
	var asked api.NewSignIn
	if err := readJSON(w, r, &asked, "the request is too long; send only a port"); err != nil {
		return err
	}
	begun, err := p.gw.BeginSignIn(r.Context(), p.redirectURL(r), asked)
	if err != nil {
		return err
	}
	return writeJSON(w, begun)
}

// callback only passes the provider's answer on to whoever began the sign-in. The code is of no use
// without their verifier.
func callback(w http.ResponseWriter, r *http.Request) error {
	answer := url.Values{}
	for _, name := range []string{"code", "state", "error"} {
		if value := r.URL.Query().Get(name); value != "" {
			answer.Set(name, value)
		}
	}
	next := "../../#/sso?" // relative, as a proxy may serve the page below a path
	if port := sso.PortOf(answer.Get("state")); port != 0 {
		next = "http://127.0.0.1:" + strconv.Itoa(int(port)) + "/?"
	}
	w.Header().Set("Location", next+answer.Encode())
	w.WriteHeader(http.StatusSeeOther)
	return nil
}

func (p *page) finishSSO(w http.ResponseWriter, r *http.Request) error {
	var code api.SignInCode
	if err := readJSON(w, r, &code, "the request is too long; send only the code and the verifier"); err != nil {
		return err
	}
	token, err := p.gw.FinishSignIn(r.Context(), p.redirectURL(r), code)
	if err != nil {
		return err
	}
	return writeJSON(w, token)
}
