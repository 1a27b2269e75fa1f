package socket

import (
	"bytes"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
)

// AddAuthorities adds the certificates of a PEM file to a pool.
func AddAuthorities(pool *x509.CertPool, path string) error {
	pem, err := os.ReadFile(path)
	if err != nil {
		return fmt.Errorf("read ca: %w", err)
	}
	if !pool.AppendCertsFromPEM(bytes.TrimPrefix(pem, []byte("\ufeff"))) {
		return fmt.Errorf("ca: %s holds no certificate; it must be PEM, with a BEGIN CERTIFICATE line", path)
	}
	return nil
}

// ExplainTLS adds the fix to the error for a certificate that no known authority signed.
func ExplainTLS(err error) error {
	if _, ok := errors.AsType[x509.UnknownAuthorityError](err); ok {
		return fmt.Errorf("%w; if a private authority signed it, name that authority's PEM file as the target's ca", err)
	}
	return err
}
