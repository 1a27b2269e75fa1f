package server

import (
	"crypto/tls"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"sync/atomic"
	"syscall"

	"github.com/inturn-gateway/inturn/cmd/internal/natsapi"
	"github.com/inturn-gateway/inturn/lanes/config"
)

// maxSocketPath leaves room for the zero that ends the path.
const maxSocketPath = len(syscall.RawSockaddrUnix{}.Path) - 1

// listeners accepts connections. frontEnds serves them.
type listeners struct {
	tcp    net.Listener
	socket net.Listener // may be nil
	nats   *natsapi.Server

	tls         *tls.Config // nil: in the clear
	certificate atomic.Pointer[tls.Certificate]
}

func listenHTTP(c *config.Config) (*listeners, error) {
	l := new(listeners)
	certificate, err := loadCertificate(c.TLS)
	if err != nil {
		return nil, err
	}
	if certificate != nil {
		l.certificate.Store(certificate)
		l.tls = &tls.Config{
			MinVersion:     tls.VersionTLS12,
			GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return l.certificate.Load(), nil },
		}
	}
	if l.tcp, err = net.Listen("tcp", c.Listen); err != nil {
		return nil, listenError(c, "listen", c.Listen, err)
	}
	return l, nil
}

func listen(c *config.Config, options Options) (*listeners, error) {
	l, err := listenHTTP(c)
	if err != nil {
		return nil, err
	}
	l.nats, err = natsapi.Listen(natsapi.Options{
		Address: c.NATSListen, TLS: l.tls, Connections: c.Limits.Connections, Version: options.Version, Logger: options.Logger,
	})
	if err != nil {
		l.tcp.Close()
		return nil, listenError(c, "nats_listen", c.NATSListen, err)
	}
	return l, nil
}

func listenError(c *config.Config, setting, address string, err error) error {
	if errors.Is(err, syscall.EADDRINUSE) {
		return fmt.Errorf("%s: address already in use; stop what listens there, which may be another inturn serve, or change %s in %s", address, setting, c.Path)
	}
	return fmt.Errorf("cannot listen on %s: %w; change %s in %s", address, err, setting, c.Path)
}

func loadCertificate(files *config.TLS) (*tls.Certificate, error) {
	if files == nil {
		return nil, nil
	}
	certificate, err := tls.LoadX509KeyPair(files.Cert, files.Key)
	if err != nil {
		return nil, fmt.Errorf("%w; tls.cert (%s) must be a PEM certificate chain and tls.key (%s) its private key", err, files.Cert, files.Key)
	}
	return &certificate, nil
}

// addSocket listens on the Unix socket. Its folder decides who can connect: the data folder admits
// only the gateway's user, and a socket configured elsewhere is there for others. A token is
// needed all the same.
func (l *listeners) addSocket(c *config.Config, logger *slog.Logger) (err error) {
	if len(c.Socket) > maxSocketPath {
		if c.Socket != filepath.Join(c.Data, socketFile) {
			return fmt.Errorf("socket %s is longer than the %d bytes that the system allows; choose a shorter path in %s", c.Socket, maxSocketPath, c.Path)
		}
		logger.Warn("serving without a Unix socket, because its path is too long, so no caller's process is verified; set socket to a shorter path", "path", c.Socket, "limit", maxSocketPath)
		return nil
	}
	removeLeftover(c.Socket)
	if l.socket, err = net.Listen("unix", c.Socket); err != nil {
		return listenError(c, "socket", c.Socket, err)
	}
	return os.Chmod(c.Socket, 0o666) //nolint:gosec // see above
}

// removeLeftover removes the socket of a gateway that was killed, and nothing else.
func removeLeftover(path string) {
	if info, err := os.Lstat(path); err != nil || info.Mode().Type() != fs.ModeSocket {
		return
	}
	probe, err := net.Dial("unix", path)
	if err == nil {
		probe.Close()
	} else if errors.Is(err, syscall.ECONNREFUSED) {
		os.Remove(path) // if it stays, listening fails and says so
	}
}

func (l *listeners) addressesWith(natsAddress net.Addr) Addresses {
	web, nats := "http://", "nats://"
	if l.tls != nil {
		web, nats = "https://", "tls://"
	}
	addresses := Addresses{URL: web + dialable(l.tcp.Addr()), NATS: nats + dialable(natsAddress)}
	if l.socket != nil {
		addresses.Socket = l.socket.Addr().String()
	}
	return addresses
}

// dialable names a listener on every interface by one of them.
func dialable(address net.Addr) string {
	if tcp := address.(*net.TCPAddr); tcp.IP.IsUnspecified() {
		return net.JoinHostPort("localhost", strconv.Itoa(tcp.Port))
	}
	return address.String()
}

// close is harmless for a listener that its front end has closed already.
func (l *listeners) close() {
	l.tcp.Close()
	if l.socket != nil {
		l.socket.Close()
	}
	l.nats.Close()
}
