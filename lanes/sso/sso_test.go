package sso_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"sync"
	"testing"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/coreos/go-oidc/v3/oidc/oidctest"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/config"
	"github.com/inturn-gateway/inturn/lanes/sso"
)

// stage is a service before a provider that says what a test tells it to. The review page's tests use a real one.
type stage struct {
	*sso.Service
	now    time.Time
	last   sso.Profile
	lapsed bool

	mu               sync.Mutex
	audience, claims string // of the ID token; with no claims there is none
	refusal          string
}

func newStage(t *testing.T) *stage {
	s := &stage{now: time.Now(), audience: "inturn"}
	key, _ := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	discovery := &oidctest.Server{PublicKeys: []oidctest.PublicKey{{PublicKey: key.Public(), KeyID: "k", Algorithm: oidc.ES256}}, Algorithms: []string{oidc.ES256}}
	mux := http.NewServeMux()
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	discovery.SetIssuer(server.URL)
	mux.Handle("/", discovery)
	mux.HandleFunc("/token", func(w http.ResponseWriter, _ *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		w.Header().Set("Content-Type", "application/json")
		if s.refusal != "" {
			w.WriteHeader(http.StatusBadRequest)
			fmt.Fprintf(w, `{"error":%q}`, s.refusal)
			return
		}
		var id string
		if s.claims != "" {
			id = oidctest.SignIDToken(key, "k", oidc.ES256, fmt.Sprintf(`{"iss":%q,"aud":%q,"exp":%d,%s}`, server.URL, s.audience, time.Now().Unix()+600, s.claims))
		}
		fmt.Fprintf(w, `{"access_token":"a","token_type":"Bearer","refresh_token":"r","id_token":%q}`, id)
	})
	settings := &config.OIDC{Issuer: server.URL, ClientID: "inturn", GroupsClaim: "realm.roles", Recheck: events.Duration(5 * time.Minute)}
	s.Service = sso.New(sso.Options{
		Settings: func() *config.OIDC { return settings }, Secret: func() []byte { return []byte("secret") },
		Admit:  func(p sso.Profile) (string, error) { s.last = p; return "key", nil },
		Update: func(_ string, p sso.Profile) error { s.last = p; return nil },
		Lapse:  func(overdue func(events.Account) bool) error { s.lapsed = overdue(s.last.Account); return nil },
		Now:    func() time.Time { return s.now }, Logger: slog.New(slog.DiscardHandler),
	})
	return s
}

func (s *stage) answer(claims, refusal string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.claims, s.refusal = claims, refusal
}

// signIn gives the attempt's nonce to claims, which is a format.
func (s *stage) signIn(t *testing.T, claims string) (*sso.SignIn, error) {
	begun, err := s.Begin(t.Context(), "http://127.0.0.1/back", api.NewSignIn{})
	if err != nil {
		t.Fatal(err)
	}
	link, _ := url.Parse(begun.URL)
	s.answer(fmt.Sprintf(claims, link.Query().Get("nonce")), "")
	return s.Finish(t.Context(), "http://127.0.0.1/back", api.SignInCode{Code: "c", Verifier: begun.Verifier})
}

const ann = `"sub":"ann","nonce":%q,"realm":{"roles":"pay"},"email":"boss@example.com"`

func TestOnlyAnIDTokenForThisAttemptSignsIn(t *testing.T) {
	s := newStage(t)
	for _, claims := range []string{`"sub":"ann","nonce":"x%s"`, `"sub":"","nonce":%q`} {
		if _, err := s.signIn(t, claims); err == nil {
			t.Errorf("%s signed in", claims)
		}
	}
	in, err := s.signIn(t, ann)
	if err != nil || fmt.Sprint(s.last.Groups) != "[pay]" || s.last.Name != "" {
		t.Fatalf("got %+v, %v; an unverified address is no name", s.last, err)
	}
	token, _ := in.Token("cookie")
	for binding, opens := range map[string]bool{"cookie": true, "": false} {
		if _, err := s.Open(token, binding); (err == nil) != opens {
			t.Errorf("with the binding %q: %v", binding, err)
		}
	}
	s.audience = "another-client"
	if _, err := s.signIn(t, ann); err == nil {
		t.Error("a token for another client signed in")
	}
}

func TestASignInLastsWhileTheProviderConfirmsIt(t *testing.T) {
	type step struct {
		after           time.Duration
		claims, refusal string
		works           bool
		groups          string
	}
	const moved = `"sub":"ann","realm":{"roles":["sre"]}`
	for name, steps := range map[string][]step{
		"new groups":      {{4 * time.Minute, moved, "", true, "[pay]"}, {time.Minute, moved, "", true, "[sre]"}, {5 * time.Minute, `"sub":"ann"`, "", true, "[]"}},
		"an outage":       {{9 * time.Minute, "", "server_error", true, "[pay]"}, {2 * time.Minute, "", "server_error", false, "[pay]"}, {time.Minute, moved, "", true, "[sre]"}},
		"a refusal":       {{5 * time.Minute, "", "invalid_grant", false, "[pay]"}, {5 * time.Minute, moved, "", false, "[pay]"}},
		"unseen groups":   {{5 * time.Minute, "", "", false, "[pay]"}},
		"another subject": {{11 * time.Minute, `"sub":"bob","realm":{"roles":["sre"]}`, "", false, "[pay]"}},
		"twelve hours":    {{12 * time.Hour, moved, "", false, "[sre]"}},
	} {
		s := newStage(t)
		in, err := s.signIn(t, ann)
		if err != nil {
			t.Fatal(err)
		}
		for i, step := range steps {
			s.now = s.now.Add(step.after)
			s.answer(step.claims, step.refusal)
			s.Recheck(t.Context())
			if err := in.Check(); (err == nil) != step.works || fmt.Sprint(s.last.Groups) != step.groups {
				t.Errorf("%s, step %d: groups %v, %v", name, i+1, s.last.Groups, err)
			}
		}
	}
}

func TestAPersonIsWatchedAfterTheirSignInOrLapses(t *testing.T) {
	s := newStage(t)
	in, err := s.signIn(t, ann)
	if err != nil {
		t.Fatal(err)
	}
	in.End()
	const moved = `"sub":"ann","realm":{"roles":["sre"]}`
	for i, step := range []struct {
		after           time.Duration
		claims, refusal string
		lapsed          bool
		groups          string
	}{
		{5 * time.Minute, moved, "", false, "[sre]"},
		{48 * time.Hour, `"sub":"ann"`, "", false, "[]"},
		{10 * time.Minute, "", "server_error", false, "[]"},
		{time.Minute, "", "server_error", true, "[]"},
		{time.Minute, moved, "", false, "[sre]"},
		{5 * time.Minute, "", "invalid_grant", false, "[sre]"},
		{6 * time.Minute, moved, "", true, "[sre]"},
	} {
		s.now = s.now.Add(step.after)
		s.answer(step.claims, step.refusal)
		s.Recheck(t.Context())
		if s.lapsed != step.lapsed || fmt.Sprint(s.last.Groups) != step.groups || in.Check() == nil {
			t.Errorf("step %d: lapsed %t, groups %v, %v", i+1, s.lapsed, s.last.Groups, in.Check())
		}
	}
}
