package channels

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	sigv4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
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

// signForAWS uses only the configured keys. It never asks a metadata service or reads a profile.
func (c *httpChannel) signForAWS(r request, source *config.AWS) (err error) {
	var keys aws.Credentials
	if keys.AccessKeyID, err = c.keys.public(source.AccessKeyID); err != nil {
		return err
	}
	if keys.SecretAccessKey, err = c.keys.secret(source.SecretAccessKey); err != nil {
		return err
	}
	if source.SessionToken != nil {
		if keys.SessionToken, err = c.keys.secret(*source.SessionToken); err != nil {
			return err
		}
	}
	sum := sha256.Sum256(r.body)
	payloadHash := hex.EncodeToString(sum[:])
	isS3 := source.Service == "s3" // It alone wants the hash sent, and its paths escaped only once.
	if isS3 {
		r.Header.Set("X-Amz-Content-Sha256", payloadHash)
	}
	// A kept signer would go on using a replaced secret, since it caches by the key's id.
	signer := sigv4.NewSigner(func(o *sigv4.SignerOptions) { o.DisableURIPathEscaping = isS3 })
	// The signer sorts the query in place, but the approved one is what must be sent.
	query := r.URL.RawQuery
	err = signer.SignHTTP(r.Context(), keys, r.Request, payloadHash, source.Service, source.Region, time.Now())
	r.URL.RawQuery = query
	return err
}
