package http

import (
	"encoding/base64"
	"fmt"
	"strings"

	"golang.org/x/net/http/httpguts"
)

// authorize adds the target's credential to a request that is otherwise complete.
func (c *client) authorize(r request) error {
	switch credential := &c.target.Credential; {
	case credential.Bearer != nil:
		return c.addHeader(r, Header{Name: "Authorization", Prefix: "Bearer ", Value: *credential.Bearer})
	case credential.Header != nil:
		return c.addHeader(r, *credential.Header)
	case credential.Basic != nil:
		password, err := c.keys.Secret(credential.Basic.Password)
		if err != nil {
			return err
		}
		r.Header.Set("Authorization", "Basic "+c.keys.Remember(basicToken(credential.Basic.User, password)))
	case credential.OAuth2 != nil:
		token, err := c.oauth.token(r.Context(), r.clientCert)
		if err != nil {
			return err
		}
		r.Header.Set("Authorization", "Bearer "+token)
	case credential.AWS != nil:
		return c.signForAWS(r, credential.AWS)
	}
	return nil
}

func (c *client) addHeader(r request, header Header) error {
	value, err := c.keys.Secret(header.Value)
	if err != nil {
		return err
	}
	if !httpguts.ValidHeaderFieldValue(value) {
		return fmt.Errorf("%s holds a line break or a control character; a header takes one line of text", header.Value)
	}
	// Spaces around a header's value do not reach the target, so it would echo the secret without.
	if trimmed := strings.TrimSpace(value); trimmed != value {
		value = c.keys.Remember(trimmed)
	}
	r.Header.Set(header.Name, header.Prefix+value)
	return nil
}

func basicToken(user, password string) string {
	return base64.StdEncoding.EncodeToString([]byte(user + ":" + password))
}
