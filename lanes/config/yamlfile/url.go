package yamlfile

import (
	"net"
	"net/url"
	"strconv"
	"strings"
)

// IsPort reports whether text is a port number.
func IsPort(port string) bool {
	_, err := strconv.ParseUint(port, 10, 16)
	return err == nil
}

// HasValidPort accepts no port, but not the bare colon that an unset shell variable leaves.
func HasValidPort(u *url.URL) bool {
	return IsPort(u.Port()) || u.Port() == "" && !strings.HasSuffix(u.Host, ":")
}

// IsLoopback reports whether a host is this machine.
func IsLoopback(host string) bool {
	return strings.EqualFold(host, "localhost") || net.ParseIP(host).IsLoopback()
}

// WebURL returns nil after reporting a fault. No message repeats the URL, which may hold a password.
func (at Pos) WebURL(text string) *url.URL {
	u, err := url.Parse(text)
	switch {
	case err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" || !HasValidPort(u):
		at.Errorf("this is not a web address; write https://HOST or http://HOST:PORT")
	case u.User != nil:
		at.Errorf("a user or password in a URL would be shown and logged; remove it, and give a target a basic credential")
	default:
		return u
	}
	return nil
}

// BaseURL is a WebURL to which paths are appended.
func (at Pos) BaseURL(text string) *url.URL {
	if strings.ContainsAny(text, "?#") {
		at.Errorf("paths are appended to this URL; remove the part from ? or # on")
		return nil
	}
	return at.WebURL(text)
}

// Confidential checks that a credential sent to u cannot be read on the way.
func (at Pos) Confidential(u *url.URL) {
	if u.Scheme == "http" && !IsLoopback(u.Hostname()) {
		at.Errorf("the credential would reach %s in the clear; use https://, "+
			"or give the target allow_cleartext: true if the network is already encrypted", u.Host)
	}
}
