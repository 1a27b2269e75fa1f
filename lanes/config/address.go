package config

import (
	"cmp"
	"net"
	"net/url"
	"path/filepath"
	"strconv"
	"strings"
)

// The addresses that a gateway listens on unless its configuration names others.
const (
	DefaultListen     = "127.0.0.1:7442"
	DefaultNATSListen = "127.0.0.1:7443"
)

func (at place) listeners(file *configFile) {
	c := at.config
	c.Listen = cmp.Or(file.Listen, DefaultListen)
	c.NATSListen = cmp.Or(file.NATSListen, DefaultNATSListen)
	c.Socket = cmp.Or(at.path(file.Socket), filepath.Join(c.Data, "inturn.sock"))
	if file.TLS != nil {
		c.TLS = &TLS{
			Cert: at.in("tls").in("cert").existingFile(file.TLS.Cert),
			Key:  at.in("tls").in("key").existingFile(file.TLS.Key),
		}
	}
	anywhere := file.TLS != nil || file.AllowCleartext
	at.in("listen").listenAddress(c.Listen, anywhere)
	at.in("nats_listen").listenAddress(c.NATSListen, anywhere)
	if c.Listen == c.NATSListen && !strings.HasSuffix(c.Listen, ":0") {
		at.in("nats_listen").errorf("listen has %s too; give each its own port", c.Listen)
	}
	if file.PublicURL != "" {
		c.PublicURL = strings.TrimRight(file.PublicURL, "/")
		at.in("public_url").baseURL(c.PublicURL)
	}
}

func (at place) listenAddress(address string, anywhere bool) {
	host, port, err := net.SplitHostPort(address)
	switch {
	case err != nil || !isPort(port):
		at.errorf("%q is not an address; write HOST:PORT, as in %s", address, DefaultListen)
	case !anywhere && !isLoopback(host):
		at.errorf("%s is not a loopback address, so tokens would cross the network in the clear; "+
			"add tls: {cert: FILE, key: FILE}, or allow_cleartext: true if the network is already encrypted", address)
	}
}

func isPort(port string) bool {
	_, err := strconv.ParseUint(port, 10, 16)
	return err == nil
}

// hasValidPort accepts no port, but not the bare colon that an unset shell variable leaves.
func hasValidPort(u *url.URL) bool {
	return isPort(u.Port()) || u.Port() == "" && !strings.HasSuffix(u.Host, ":")
}

func isLoopback(host string) bool {
	return strings.EqualFold(host, "localhost") || net.ParseIP(host).IsLoopback()
}

// webURL returns nil after reporting a fault. No message repeats the URL, which may hold a password.
func (at place) webURL(text string) *url.URL {
	u, err := url.Parse(text)
	switch {
	case err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" || !hasValidPort(u):
		at.errorf("this is not a web address; write https://HOST or http://HOST:PORT")
	case u.User != nil:
		at.errorf("a user or password in a URL would be shown and logged; remove it, and give a target a basic credential")
	default:
		return u
	}
	return nil
}

// baseURL is a webURL to which paths are appended.
func (at place) baseURL(text string) *url.URL {
	if strings.ContainsAny(text, "?#") {
		at.errorf("paths are appended to this URL; remove the part from ? or # on")
		return nil
	}
	return at.webURL(text)
}

// confidential checks that a credential sent to u cannot be read on the way.
func (at place) confidential(u *url.URL) {
	if u.Scheme == "http" && !isLoopback(u.Hostname()) {
		at.errorf("the credential would reach %s in the clear; use https://, "+
			"or give the target allow_cleartext: true if the network is already encrypted", u.Host)
	}
}
