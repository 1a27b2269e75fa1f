package http

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"strings"
)

// clientCert is a client certificate and its key, in PEM. It is zero for a target that needs none.
type clientCert struct{ cert, key string }

func (c *client) clientCert() (pair clientCert, err error) {
	source := c.target.Credential.ClientCert
	if source == nil {
		return pair, nil
	}
	if pair.cert, err = c.keys.Public(source.Cert); err != nil {
		return pair, err
	}
	pair.key, err = c.keys.Secret(source.Key)
	return pair, err
}

// tlsConfig trusts roots, or the system's authorities if that is nil.
func (pair clientCert) tlsConfig(roots *x509.CertPool) (*tls.Config, error) {
	config := &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12}
	if pair.cert == "" {
		return config, nil
	}
	parsed, err := tls.X509KeyPair([]byte(pair.cert), []byte(pair.key))
	if err != nil {
		return nil, fmt.Errorf("client_cert needs a PEM certificate and its unencrypted key: %w", err)
	}
	config.Certificates = []tls.Certificate{parsed}
	return config, nil
}

// refusedCertificate reports whether err is the target's alert about the client certificate. In
// TLS 1.3 it comes after the client has begun to write, yet it ends the target's handshake, so the
// target read no request. The alert's type is not exported.
func refusedCertificate(err error) bool {
	alert, ok := errors.AsType[*net.OpError](err)
	return ok && alert.Op == "remote error" && strings.Contains(alert.Err.Error(), "certificate")
}
