package http_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/inturn-gateway/inturn/channels"
	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/harness/channeltest"
	"github.com/inturn-gateway/inturn/harness/target"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/config/secret"
)

// echoing answers with one header of the request, as its body and as X-Echo.
func echoing(t *testing.T, name string) *target.HTTP {
	web := channeltest.StartHTTP(t)
	web.Handle(func(a target.Arrival) target.Answer {
		return target.Answer{Header: http.Header{"X-Echo": a.Header[name]}, Body: []byte(a.Header.Get(name))}
	})
	return web
}

func TestCredentialIsSentAndRedacted(t *testing.T) {
	for _, c := range []struct{ credential, header, sent, shown string }{
		{"bearer: {vault: token}", "Authorization", "Bearer " + channeltest.Token, "Bearer [redacted]"},
		{"basic: {user: ci, password: {vault: token}}", "Authorization", "Basic Y2k6dG9rLTlmMmMvWnErODE9TG0meA==", "Basic [redacted]"},
		{"header: {name: x-api-key, prefix: 'Key ', value: {vault: token}}", "X-Api-Key", "Key " + channeltest.Token, "Key [redacted]"},
	} {
		web := echoing(t, c.header)
		f := channeltest.New(t, "url: "+web.URL+", credential: {"+c.credential+"}")
		result := f.Attempt(f.Write()).Result
		channeltest.WantEqual(t, "sent", web.Arrivals()[0].Header.Get(c.header), c.sent)
		channeltest.WantEqual(t, "body", string(result.Body), c.shown)
		channeltest.WantEqual(t, "header", result.Headers["X-Echo"], c.shown)
	}
}

func TestVaultIsReadAtEachSend(t *testing.T) {
	web := channeltest.Answering(t, target.Answer{Body: []byte(channeltest.Token + " second-token")})
	f := channeltest.New(t, "url: "+web.URL+", credential: {bearer: {vault: token}}")
	f.Attempt(f.Write())
	f.Vault.Store("token", "second-token \n")
	channeltest.WantEqual(t, "body", string(f.Attempt(f.Write()).Result.Body), "[redacted] [redacted]")
	channeltest.WantEqual(t, "sent", web.Arrivals()[1].Header.Get("Authorization"), "Bearer second-token")

	f.Vault.Store("token", "two\nlines")
	channeltest.WantUnsent(t, f.Attempt(f.Write()), "vault entry token holds a line break")
	f.Vault.Delete("token")
	channeltest.WantUnsent(t, f.Attempt(f.Write()), "the vault lacks token")
	channeltest.WantEqual(t, "arrivals", len(web.Arrivals()), 2)
}

func TestCheckSendsNoRequest(t *testing.T) {
	web := channeltest.StartHTTP(t)
	f := channeltest.New(t, "url: "+web.URL+", credential: {bearer: {vault: token}}")
	channeltest.WantEqual(t, "check", f.Check(t.Context(), "t"), nil)
	withoutVault := channeltest.Must(channels.New(f.Config.Channels(), nil))
	channeltest.WantEqual(t, "is ErrNoVault", errors.Is(withoutVault.Check(t.Context(), "t"), secret.ErrNoVault), true)
	web.Close()
	channeltest.WantEqual(t, "fails once the target is down", f.Check(t.Context(), "t") != nil, true)
	channeltest.WantEqual(t, "arrivals", len(web.Arrivals()), 0)
}

func TestOAuth2(t *testing.T) {
	web, issuer := echoing(t, "Authorization"), channeltest.StartHTTP(t)
	lifetime := func(seconds int) target.Handler {
		return func(a target.Arrival) target.Answer {
			body := fmt.Appendf(nil, `{"access_token":"access-%d","expires_in":%d}`, a.Seq, seconds)
			return target.Answer{Header: http.Header{"Content-Type": {"application/json"}}, Body: body}
		}
	}
	issuer.Handle(lifetime(3600))
	f := channeltest.New(t, "url: "+web.URL+", credential: {oauth2: {token_url: "+issuer.URL+
		", client_id: ci, client_secret: {vault: token}, scopes: [a, b], params: {audience: docs}}}")
	nextToken := func() string {
		f.Attempt(f.Write())
		arrivals := web.Arrivals()
		return arrivals[len(arrivals)-1].Header.Get("Authorization")
	}

	channeltest.SendAll(t, f, f.Write(), 8, 1)()
	channeltest.WantEqual(t, "tokens fetched", len(issuer.Arrivals()), 1)
	channeltest.WantEqual(t, "token request", string(issuer.Arrivals()[0].Body), "audience=docs&grant_type=client_credentials&scope=a+b")
	channeltest.WantEqual(t, "echo", string(f.Attempt(f.Write()).Result.Body), "Bearer [redacted]")

	f.Vault.Store("token", "new-client-secret")
	channeltest.WantEqual(t, "after a new secret", nextToken(), "Bearer access-2")

	issuer.Handle(lifetime(1))
	web.Handle(func(target.Arrival) target.Answer { return target.Answer{Status: http.StatusUnauthorized} })
	channeltest.WantEqual(t, "the refused call", nextToken(), "Bearer access-2")
	web.Handle(func(target.Arrival) target.Answer { return target.Answer{} })
	channeltest.WantEqual(t, "after a 401", nextToken(), "Bearer access-3")
	channeltest.WantEqual(t, "near expiry", nextToken(), "Bearer access-4")

	sent := len(web.Arrivals())
	issuer.Handle(func(a target.Arrival) target.Answer {
		return target.Answer{Status: http.StatusTemporaryRedirect, Header: http.Header{"Location": {web.URL}}, Body: a.Body}
	})
	channeltest.WantUnsent(t, f.Attempt(f.Write()), "client_secret=[redacted]")
	channeltest.WantEqual(t, "arrivals", len(web.Arrivals()), sent)
}

// The signature is worked out here from what arrived, without the SDK.
func TestAWSSignature(t *testing.T) {
	web := echoing(t, "X-Amz-Security-Token")
	f := channeltest.New(t, "url: "+web.URL+", credential: {aws: {region: eu-west-1, service: s3, "+
		"access_key_id: {vault: id}, secret_access_key: {vault: key}, session_token: {vault: token}}}")
	f.Vault.Store("id", "AKIDEXAMPLE")
	for i, secret := range []string{"first-secret", "second-secret"} {
		f.Vault.Store("key", secret)
		d := f.Route(api.Request{Method: "PUT", Path: "/a%20b?z=1&a=2", JSON: []byte("{}")})
		e := f.Attempt(d)
		channeltest.WantSent(t, e, events.Succeeded, "")
		channeltest.WantEqual(t, "echo", string(e.Result.Body), "[redacted]")

		got := web.Arrivals()[i]
		channeltest.WantEqual(t, "path", got.Path, "/a%20b?z=1&a=2")
		got.Header.Set("Host", strings.TrimPrefix(web.URL, "http://"))
		const signed = "content-length;content-type;host;inturn-attempt;inturn-lane;inturn-ticket;" +
			"x-amz-content-sha256;x-amz-date;x-amz-security-token"
		canonical := []byte("PUT\n/a%20b\na=2&z=1\n")
		for name := range strings.SplitSeq(signed, ";") {
			canonical = fmt.Appendf(canonical, "%s:%s\n", name, got.Header.Get(name))
		}
		canonical = fmt.Appendf(canonical, "\n%s\n%x", signed, sha256.Sum256(got.Body))
		when := got.Header.Get("X-Amz-Date")
		scope := when[:8] + "/eu-west-1/s3/aws4_request"
		key := []byte("AWS4" + secret)
		for _, step := range append(strings.Split(scope, "/"), fmt.Sprintf("AWS4-HMAC-SHA256\n%s\n%s\n%x", when, scope, sha256.Sum256(canonical))) {
			mac := hmac.New(sha256.New, key)
			mac.Write([]byte(step))
			key = mac.Sum(nil)
		}
		channeltest.WantEqual(t, "authorization", got.Header.Get("Authorization"),
			fmt.Sprintf("AWS4-HMAC-SHA256 Credential=AKIDEXAMPLE/%s, SignedHeaders=%s, Signature=%x", scope, signed, key))
	}
}
