package client

import (
	"context"
	"io"
	"net/http"
	"net/url"

	"github.com/inturn-gateway/inturn/lanes/api"
)

// CreateToken makes an identity. Its answer is the only place where the token is ever shown.
func (c *Client) CreateToken(ctx context.Context, token api.NewToken) (api.Token, error) {
	return ask[api.Token](ctx, c, http.MethodPost, "/v1/tokens", token)
}

// Tokens lists identities by name.
func (c *Client) Tokens(ctx context.Context) (api.Tokens, error) {
	return ask[api.Tokens](ctx, c, http.MethodGet, "/v1/tokens", nil)
}

// RevokeToken ends an identity, on every interface at once.
func (c *Client) RevokeToken(ctx context.Context, name string) error {
	return c.tellNamed(ctx, http.MethodDelete, "tokens", name, "", nil)
}

// SetSecret puts a value in the vault.
func (c *Client) SetSecret(ctx context.Context, name string, value api.SecretValue) error {
	return c.tellNamed(ctx, http.MethodPut, "secrets", name, "", value)
}

// Secrets lists the vault's entries, without their values.
func (c *Client) Secrets(ctx context.Context) (api.Secrets, error) {
	return ask[api.Secrets](ctx, c, http.MethodGet, "/v1/secrets", nil)
}

// RemoveSecret takes a value out of the vault.
func (c *Client) RemoveSecret(ctx context.Context, name string) error {
	return c.tellNamed(ctx, http.MethodDelete, "secrets", name, "", nil)
}

// Checkpoint returns the gateway's signed statement of its log.
func (c *Client) Checkpoint(ctx context.Context) (api.Checkpoint, error) {
	return ask[api.Checkpoint](ctx, c, http.MethodGet, "/v1/checkpoint", nil)
}

// Export copies the sealed log of the named lanes, or of all, to w.
func (c *Client) Export(ctx context.Context, w io.Writer, lanes []string) error {
	export, err := c.open(ctx, http.MethodGet, "/v1/export?"+url.Values{"lane": lanes}.Encode(), nil)
	if err != nil {
		return err
	}
	defer export.Close()
	_, err = io.Copy(w, export)
	return err
}

// Login returns a link that opens the review page once.
func (c *Client) Login(ctx context.Context) (api.Login, error) {
	return ask[api.Login](ctx, c, http.MethodPost, "/v1/logins", nil)
}
