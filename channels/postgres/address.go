package postgres

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/inturn-gateway/inturn/lanes/config/yamlfile"
)

// The values of sslmode. The modes that fall back to clear text, allow and prefer, are left out.
const (
	sslDisable    = "disable"
	sslRequire    = "require"
	sslVerifyCA   = "verify-ca"
	sslVerifyFull = "verify-full"
)

// address is where a database is, and who writes to it.
type address struct {
	user, host, database string
	port                 uint16
	sslMode              string
}

const exampleURL = "postgres://app@db.example.com/shop"

// parseAddress never quotes the URL in an error, as it may hold a password.
func parseAddress(text string) (address, error) {
	u, err := url.Parse(strings.TrimSpace(text))
	if err != nil || u.Scheme != "postgres" && u.Scheme != "postgresql" {
		return address{}, errors.New("write a URL such as " + exampleURL)
	}
	a := address{user: u.User.Username(), host: strings.ToLower(u.Hostname()), database: strings.TrimPrefix(u.Path, "/")}
	port, err := strconv.ParseUint(cmp.Or(u.Port(), "5432"), 10, 16)
	a.port = uint16(port)
	options := u.Query()
	switch _, hasPassword := u.User.Password(); {
	case hasPassword || options.Has("password"):
		return a, errors.New("the URL holds a password, which every card would show; move it to credential: {password: {vault: NAME}}")
	case a.user == "" || a.host == "" || a.database == "":
		return a, errors.New("name the user, the host and the database, as in " + exampleURL)
	case strings.Contains(a.host, ","):
		return a, errors.New("name one host, the primary")
	case err != nil || port == 0:
		return a, errors.New("the port must be a number from 1 to 65535")
	}
	for name := range options {
		if name != "sslmode" {
			return a, fmt.Errorf("the URL takes sslmode and no other option, so leave out %q; an authority's file goes in the target's ca", name)
		}
	}
	a.sslMode = cmp.Or(strings.ToLower(options.Get("sslmode")), a.defaultSSLMode())
	if !slices.Contains([]string{sslDisable, sslRequire, sslVerifyCA, sslVerifyFull}, a.sslMode) {
		return a, errors.New("sslmode must be verify-full, verify-ca, require or disable")
	}
	return a, nil
}

func (a address) defaultSSLMode() string {
	if yamlfile.IsLoopback(a.host) {
		return sslDisable
	}
	return sslVerifyFull
}

func (a address) hostPort() string { return net.JoinHostPort(a.host, strconv.Itoa(int(a.port))) }

// String is the destination that cards show.
func (a address) String() string {
	return (&url.URL{Scheme: "postgres", User: url.User(a.user), Host: a.hostPort(), Path: "/" + a.database}).String()
}
