package config

import (
	"cmp"
	"net"
	"path/filepath"
	"strings"

	"github.com/inturn-gateway/inturn/lanes/config/yamlfile"
)

// The addresses that a gateway listens on unless its configuration names others.
const (
	DefaultListen     = "127.0.0.1:7442"
	DefaultNATSListen = "127.0.0.1:7443"
)

func (at location) listeners(file *configFile) {
	c := at.config
	c.Listen = cmp.Or(file.Listen, DefaultListen)
	c.NATSListen = cmp.Or(file.NATSListen, DefaultNATSListen)
	c.Socket = cmp.Or(at.Path(file.Socket), filepath.Join(c.Data, "inturn.sock"))
	if file.TLS != nil {
		c.TLS = &TLS{
			Cert: at.in("tls").in("cert").ExistingFile(file.TLS.Cert),
			Key:  at.in("tls").in("key").ExistingFile(file.TLS.Key),
		}
	}
	anywhere := file.TLS != nil || file.AllowCleartext
	at.in("listen").listenAddress(c.Listen, anywhere)
	at.in("nats_listen").listenAddress(c.NATSListen, anywhere)
	if c.Listen == c.NATSListen && !strings.HasSuffix(c.Listen, ":0") {
		at.in("nats_listen").Errorf("listen has %s too; give each its own port", c.Listen)
	}
	if file.PublicURL != "" {
		c.PublicURL = strings.TrimRight(file.PublicURL, "/")
		at.in("public_url").BaseURL(c.PublicURL)
	}
}

func (at location) listenAddress(address string, anywhere bool) {
	host, port, err := net.SplitHostPort(address)
	switch {
	case err != nil || !yamlfile.IsPort(port):
		at.Errorf("%q is not an address; write HOST:PORT, as in %s", address, DefaultListen)
	case !anywhere && !yamlfile.IsLoopback(host):
		at.Errorf("%s is not a loopback address, so tokens would cross the network in the clear; "+
			"add tls: {cert: FILE, key: FILE}, or allow_cleartext: true if the network is already encrypted", address)
	}
}
