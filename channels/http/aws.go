package http

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	sigv4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
)

// signForAWS uses only the configured keys. It never asks a metadata service or reads a profile.
func (c *client) signForAWS(r request, source *AWS) error {
	keys, err := c.awsKeys(source)
	if err != nil {
		return err
	}
	sum := sha256.Sum256(r.body)
	payloadHash := hex.EncodeToString(sum[:])
	r.Header.Set("X-Amz-Content-Sha256", payloadHash)

	// The signer gets its own copy of the address, since it sorts the query in place.
	signed, address := *r.Request, *r.URL
	signed.URL = &address
	address.RawQuery = strings.ReplaceAll(address.RawQuery, ";", "%3B") // or net/url drops the field
	isS3 := isS3Service(source.Service)
	if isS3 {
		if r.URL.Opaque, err = escapeForS3(r.URL.Opaque); err != nil {
			return fmt.Errorf("escape the path for S3: %w", err)
		}
		address.Opaque = "//" + address.Host + strings.ReplaceAll(r.URL.Opaque, "%2F", "/")
	}
	// A kept signer would go on using a replaced secret, since it caches by the key's id.
	signer := sigv4.NewSigner(func(o *sigv4.SignerOptions) { o.DisableURIPathEscaping = isS3 })
	err = signer.SignHTTP(r.Context(), keys, &signed, payloadHash, source.Service, source.Region, time.Now())
	r.Host = signed.Host // signed without a default port
	return err
}

func (c *client) awsKeys(source *AWS) (keys aws.Credentials, err error) {
	if keys.AccessKeyID, err = c.keys.Public(source.AccessKeyID); err != nil {
		return keys, err
	}
	if keys.SecretAccessKey, err = c.keys.Secret(source.SecretAccessKey); err != nil {
		return keys, err
	}
	if source.SessionToken != nil {
		keys.SessionToken, err = c.keys.Secret(*source.SessionToken)
	}
	return keys, err
}

func isS3Service(name string) bool {
	return name == "s3" || name == "s3express" || strings.HasPrefix(name, "s3-")
}

// escapeForS3 spells a path in the one way that S3 signs: with every byte escaped but letters,
// digits and -_.~. It is sent so too, because S3 would take a bare + for a space.
func escapeForS3(path string) (string, error) {
	segments := strings.Split(path, "/")
	for i, segment := range segments {
		plain, err := url.PathUnescape(segment)
		if err != nil {
			return "", err
		}
		segments[i] = strings.ReplaceAll(url.QueryEscape(plain), "+", "%20")
	}
	return strings.Join(segments, "/"), nil
}
