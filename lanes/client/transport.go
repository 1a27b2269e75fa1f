package client

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"strings"
	"time"
)

const (
	connectTimeout = 10 * time.Second
	// idleTimeout is far below a server's, so that a write seldom meets a closing connection.
	idleTimeout = 15 * time.Second
	maxIdle     = 256
)

var errBadURL = errors.New("the gateway's address (INTURN_URL) must look like " + DefaultURL +
	", https://HOST:PORT or unix:///PATH/inturn.sock, with no user, query or fragment")

// newTransport returns the URL that routes are appended to, and a transport that reaches it.
func newTransport(options Options) (string, *http.Transport, error) {
	dialer := &net.Dialer{Timeout: connectTimeout}
	transport := &http.Transport{
		DialContext:         dialer.DialContext,
		TLSHandshakeTimeout: connectTimeout,
		IdleConnTimeout:     idleTimeout,
		MaxIdleConnsPerHost: maxIdle,
		DisableCompression:  true,
		Protocols:           new(http.Protocols),
	}
	transport.Protocols.SetHTTP1(true) // HTTP/2 would send a POST again after some resets

	if socket, ok := strings.CutPrefix(options.URL, "unix://"); ok && socket != "" {
		transport.DialContext = func(ctx context.Context, _, _ string) (net.Conn, error) {
			return dialer.DialContext(ctx, "unix", socket)
		}
		return "http://localhost", transport, nil
	}

	address, err := url.Parse(options.URL)
	if err != nil || address.Hostname() == "" || address.User != nil || strings.ContainsAny(options.URL, "?#") {
		return "", nil, errBadURL // which does not repeat the address: it may hold a password
	}
	switch address.Scheme {
	case "https":
		transport.TLSClientConfig, err = trusting(options.CAFile)
	case "http":
		if !options.AllowCleartext && !isLoopback(address.Hostname()) {
			err = fmt.Errorf("%s would carry the token unencrypted; use https://, or set INTURN_ALLOW_CLEARTEXT=1 on a network you trust", options.URL)
		}
	default:
		err = errBadURL
	}
	return strings.TrimRight(address.String(), "/"), transport, err
}

func isLoopback(host string) bool {
	ip, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && ip.IsLoopback()
}

func trusting(caFile string) (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if caFile == "" {
		return config, nil
	}
	certificates, err := os.ReadFile(caFile)
	if err != nil {
		return nil, fmt.Errorf("reading the CA file (INTURN_CA): %w", err)
	}
	config.RootCAs = x509.NewCertPool()
	if !config.RootCAs.AppendCertsFromPEM([]byte(trim(string(certificates)))) {
		return nil, fmt.Errorf("the CA file %s (INTURN_CA) holds no PEM certificate", caFile)
	}
	return config, nil
}
