package client

import (
	"context"

	"github.com/inturn-gateway/inturn/lanes/access"
	"github.com/inturn-gateway/inturn/lanes/api"
)

// BeginSignIn starts a sign-in through the gateway's OpenID provider. It needs no token.
func (c *Client) BeginSignIn(ctx context.Context, asked api.NewSignIn) (api.PendingSignIn, error) {
	return fetch[api.PendingSignIn](ctx, c, call{op: access.BeginSignIn, body: asked})
}

// FinishSignIn trades the provider's code for a token.
func (c *Client) FinishSignIn(ctx context.Context, code api.SignInCode) (api.SignInToken, error) {
	return fetch[api.SignInToken](ctx, c, call{op: access.FinishSignIn, body: code})
}
