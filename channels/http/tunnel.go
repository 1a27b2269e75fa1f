package http

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"

	"github.com/inturn-gateway/inturn/channels"
	"github.com/inturn-gateway/inturn/channels/socket"
)

// dialer connects to an address, through the target's outbound proxy if it has one.
type dialer struct {
	proxy *url.URL // nil: none
	login *Basic
	keys  *channels.Keyring
}

func (t *Target) dialer(keys *channels.Keyring) dialer {
	return dialer{t.Proxy, t.Credential.Proxy, keys}
}

// dial asks a proxy for a tunnel even to an http:// address. The proxy can then neither repeat a call
// nor answer for the target, and its refusal proves that nothing was sent.
func (d dialer) dial(ctx context.Context, address string) (*socket.Conn, error) {
	if d.proxy == nil {
		return socket.Dial(ctx, address)
	}
	conn, err := socket.Dial(ctx, hostPort(d.proxy))
	if err == nil {
		defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
		if err = d.connect(conn, address); err == nil {
			return conn, nil
		}
		_ = conn.Close()
	}
	return nil, fmt.Errorf("through the proxy %s: %w", d.proxy.Host, err)
}

func (d dialer) connect(conn *socket.Conn, address string) error {
	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: address}, Host: address, Header: http.Header{"User-Agent": defaultUserAgent}}
	if d.login != nil {
		password, err := d.keys.Secret(d.login.Password)
		if err != nil {
			return err
		}
		request.Header.Set("Proxy-Authorization", "Basic "+d.keys.Remember(basicToken(d.login.User, password)))
	}
	if err := request.Write(conn); err != nil {
		return err
	}
	// The buffer takes nothing of the target's, which speaks only once it is asked.
	response, err := http.ReadResponse(bufio.NewReader(io.LimitReader(conn, maxHeaderBytes)), request) //nolint:bodyclose // it is the tunnel
	switch {
	case err != nil:
		return err
	case response.StatusCode == http.StatusProxyAuthRequired:
		return fmt.Errorf("it answered %d; check the target's credential.proxy", response.StatusCode)
	case response.StatusCode/100 != 2:
		return fmt.Errorf("it answered %d %s to CONNECT", response.StatusCode, http.StatusText(response.StatusCode))
	}
	return nil
}
