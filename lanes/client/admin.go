package client

import (
	"context"
	"io"
	"net/url"

	"github.com/inturn-gateway/inturn/lanes/access"
	"github.com/inturn-gateway/inturn/lanes/api"
)

// CreateToken makes an identity. Its answer is the only place where the token is ever shown.
func (c *Client) CreateToken(ctx context.Context, token api.NewToken) (api.Token, error) {
	return fetch[api.Token](ctx, c, call{op: access.CreateToken, body: token})
}

// Tokens lists identities by name.
func (c *Client) Tokens(ctx context.Context) (api.Tokens, error) {
	return fetch[api.Tokens](ctx, c, call{op: access.Tokens})
}

// RotateToken gives an identity a new secret. Its answer is the only place where that is ever shown.
func (c *Client) RotateToken(ctx context.Context, name string, rotation api.Rotation) (api.Token, error) {
	return fetch[api.Token](ctx, c, call{op: access.RotateToken, name: name, body: rotation})
}

// RevokeToken ends an identity, on every interface at once.
func (c *Client) RevokeToken(ctx context.Context, name string) error {
	return c.do(ctx, call{op: access.RevokeToken, name: name})
}

// ConfirmToken ends the suspension that a restore put on a token.
func (c *Client) ConfirmToken(ctx context.Context, name string) error {
	return c.do(ctx, call{op: access.ConfirmToken, name: name})
}

// SetSecret puts a value in the vault.
func (c *Client) SetSecret(ctx context.Context, name string, value api.SecretValue) error {
	return c.do(ctx, call{op: access.SetSecret, name: name, body: value})
}

// Secrets lists the vault's entries, without their values.
func (c *Client) Secrets(ctx context.Context) (api.Secrets, error) {
	return fetch[api.Secrets](ctx, c, call{op: access.Secrets})
}

// RemoveSecret takes a value out of the vault.
func (c *Client) RemoveSecret(ctx context.Context, name string) error {
	return c.do(ctx, call{op: access.RemoveSecret, name: name})
}

// Erase erases the request and the answer of a closed ticket, and returns what remains. It needs a reason.
func (c *Client) Erase(ctx context.Context, ref string, r api.Reasoned) (api.Ticket, error) {
	return fetch[api.Ticket](ctx, c, call{op: access.Erase, name: ref, body: r})
}

// Checkpoint returns the gateway's signed statement of its log.
func (c *Client) Checkpoint(ctx context.Context) (api.Checkpoint, error) {
	return fetch[api.Checkpoint](ctx, c, call{op: access.Checkpoint})
}

// Export copies the sealed log of the named lanes, or of all, to w.
func (c *Client) Export(ctx context.Context, w io.Writer, lanes []string) error {
	export, err := c.open(ctx, call{op: access.Export, query: url.Values{"lane": lanes}})
	if err != nil {
		return err
	}
	defer export.Close()
	_, err = io.Copy(w, export)
	return err
}

// Login returns a link that opens the review page once.
func (c *Client) Login(ctx context.Context) (api.Login, error) {
	return fetch[api.Login](ctx, c, call{op: access.SignIn})
}
