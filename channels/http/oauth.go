package http

import (
	"context"
	"crypto/x509"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"sync/atomic"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/inturn-gateway/inturn/channels"
	"github.com/inturn-gateway/inturn/channels/socket"
)

// oauthClient trades a client secret for bearer tokens, and keeps each until it is about to expire.
type oauthClient struct {
	source   *OAuth2
	ca       string
	dialer   dialer
	keys     *channels.Keyring
	fetching chan struct{} // full while one call fetches a token for all
	current  atomic.Pointer[oauthGrant]
}

type oauthGrant struct {
	clientSecret string
	token        *oauth2.Token
}

func newOAuthClient(target *Target, keys *channels.Keyring) *oauthClient {
	return &oauthClient{source: target.Credential.OAuth2, ca: target.CA, dialer: target.dialer(keys), keys: keys, fetching: make(chan struct{}, 1)}
}

func (o *oauthClient) token(ctx context.Context, cert clientCert) (string, error) {
	secret, err := o.keys.Secret(o.source.ClientSecret)
	if err != nil {
		return "", err
	}
	select {
	case o.fetching <- struct{}{}:
		defer func() { <-o.fetching }()
	case <-ctx.Done():
		return "", fmt.Errorf("wait for an OAuth2 token from %s: %w", o.source.TokenURL, ctx.Err())
	}
	grant := o.current.Load()
	if grant == nil || grant.clientSecret != secret || !grant.token.Valid() {
		token, err := o.fetch(ctx, secret, cert)
		if err != nil {
			return "", fmt.Errorf("get an OAuth2 token from %s: %w", o.source.TokenURL, err)
		}
		grant = &oauthGrant{clientSecret: secret, token: token}
		o.current.Store(grant)
	}
	return o.keys.Remember(grant.token.AccessToken), nil
}

// forget drops a token that the target refused, so that the next call fetches another.
func (o *oauthClient) forget() { o.current.Store(nil) }

func (o *oauthClient) fetch(ctx context.Context, secret string, cert clientCert) (*oauth2.Token, error) {
	client, err := o.httpClient(cert)
	if err != nil {
		return nil, err
	}
	// This is how the library sends the secret (RFC 6749, 2.3.1), and so how an error may quote it.
	o.keys.Remember(basicToken(url.QueryEscape(o.source.ClientID), url.QueryEscape(secret)))
	params := url.Values{}
	for name, value := range o.source.Params {
		params.Set(name, value)
	}
	grant := clientcredentials.Config{
		ClientID:       o.source.ClientID,
		ClientSecret:   secret,
		TokenURL:       o.source.TokenURL,
		Scopes:         o.source.Scopes,
		EndpointParams: params,
	}
	return grant.Token(context.WithValue(ctx, oauth2.HTTPClient, client))
}

// httpClient follows no redirect and uses only the target's proxy, so that the secret goes to the token URL alone.
// It trusts the system's authorities beside the target's, since the issuer is often a public one.
func (o *oauthClient) httpClient(cert clientCert) (*http.Client, error) {
	roots, err := x509.SystemCertPool()
	if err == nil && o.ca != "" {
		err = socket.AddAuthorities(roots, o.ca)
	}
	if err != nil {
		return nil, err
	}
	tlsConfig, err := cert.tlsConfig(roots)
	if err != nil {
		return nil, err
	}
	return &http.Client{
		Transport: &http.Transport{
			TLSClientConfig: tlsConfig, DisableKeepAlives: true,
			DialContext: func(ctx context.Context, _, address string) (net.Conn, error) {
				conn, err := o.dialer.dial(ctx, address)
				if err != nil {
					return nil, err
				}
				return conn, nil
			},
		},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}, nil
}
