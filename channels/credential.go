package channels

import (
	"encoding/base64"
	"fmt"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/inturn-gateway/inturn/lanes/config"
)

// authorize adds the target's credential to a request that is otherwise complete.
func (c *httpChannel) authorize(r request) error {
	switch credential := &c.target.Credential; {
	case credential.Bearer != nil:
		return c.addHeader(r, config.Header{Name: "Authorization", Prefix: "Bearer ", Value: *credential.Bearer})
	case credential.Header != nil:
		return c.addHeader(r, *credential.Header)
	case credential.Basic != nil:
		password, err := c.keys.secret(credential.Basic.Password)
		if err != nil {
			return err
		}
		r.Header.Set("Authorization", "Basic "+c.keys.remember(basicToken(credential.Basic.User, password)))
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

func (c *httpChannel) addHeader(r request, header config.Header) error {
	secret, err := c.keys.secret(header.Value)
	if err != nil {
		return err
	}
	if !httpguts.ValidHeaderFieldValue(secret) {
		return fmt.Errorf("%s holds a line break or a control character; a header takes one line of text", header.Value)
	}
	// Spaces around a header's value do not reach the target, so it would echo the secret without.
	if trimmed := strings.TrimSpace(secret); trimmed != secret {
		secret = c.keys.remember(trimmed)
	}
	r.Header.Set(header.Name, header.Prefix+secret)
	return nil
}

func basicToken(user, password string) string {
	return base64.StdEncoding.EncodeToString([]byte(user + ":" + password))
}
