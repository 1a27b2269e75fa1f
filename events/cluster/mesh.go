package cluster

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io"
	"math/big"
	"net"
	"sync"
	"time"

	"github.com/inturn-gateway/inturn/events"
)

const (
	meshName     = "inturn-cluster"
	greetTimeout = 5 * time.Second
)

// service is the first byte on a connection between nodes. A FrontEnd is one too.
type service byte

const (
	statusService service = 's'
	// The first release has 'r' and 'f' for these, so its nodes never share a stream with later ones.
	routeService service = 'R'
	copyService  service = 'C'
)

var errOtherKey = errors.New("it has another key file; all nodes need a copy of the same one")

// mesh carries everything between nodes, over TLS. Each side proves that it has the key file.
type mesh struct {
	tls       *tls.Config
	peers     []string
	addresses sync.Map // a node's name → the peer that last answered to it
}

// secretFor derives a secret that all holders of the key file share.
func secretFor(keys *events.Keys, purpose string) [sha256.Size]byte {
	return sha256.Sum256(append(keys.ClusterSecret(), purpose...))
}

func newMesh(keys *events.Keys, peers []string) (*mesh, error) {
	seed := secretFor(keys, "tls")
	key := ed25519.NewKeyFromSeed(seed[:])
	template := &x509.Certificate{
		SerialNumber: big.NewInt(1), DNSNames: []string{meshName},
		NotBefore: time.Unix(0, 0), NotAfter: time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC),
	}
	// Ed25519 signs without randomness, so every node makes the very same certificate.
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return nil, err
	}
	certificate, err := x509.ParseCertificate(der)
	if err != nil {
		return nil, err
	}
	trusted := x509.NewCertPool()
	trusted.AddCert(certificate)
	return &mesh{peers: peers, tls: &tls.Config{
		MinVersion:   tls.VersionTLS13,
		Certificates: []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: key}},
		ServerName:   meshName, RootCAs: trusted,
		ClientAuth: tls.RequireAndVerifyClientCert, ClientCAs: trusted,
		SessionTicketsDisabled: true,
	}}, nil
}

func (m *mesh) dial(ctx context.Context, address string, wanted service) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, greetTimeout)
	defer cancel()
	conn, err := (&tls.Dialer{Config: m.tls}).DialContext(ctx, "tcp", address)
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		return nil, errOtherKey
	} else if err != nil {
		return nil, err
	}
	if _, err := conn.Write([]byte{byte(wanted)}); err != nil {
		conn.Close()
		return nil, err
	}
	return conn, nil
}

// greet is the other side of dial.
func (m *mesh) greet(ctx context.Context, raw net.Conn) (net.Conn, service, error) {
	ctx, cancel := context.WithTimeout(ctx, greetTimeout)
	defer cancel()
	conn := tls.Server(raw, m.tls)
	wanted, err := readByte(ctx, conn)
	return conn, service(wanted), err
}

// readByte closes conn if ctx ends first.
func readByte(ctx context.Context, conn net.Conn) (byte, error) {
	keep := closeWith(ctx, conn)
	var b [1]byte
	_, err := io.ReadFull(conn, b[:])
	if !keep() {
		return 0, ctx.Err()
	}
	return b[0], err
}

// closeWith closes conn when ctx ends, unless keep is called first and returns true.
func closeWith(ctx context.Context, conn net.Conn) (keep func() bool) {
	return context.AfterFunc(ctx, func() { conn.Close() })
}

// Accept serves each connection in a goroutine. It returns when the listener is closed and they
// have ended.
func Accept(listener net.Listener, serve func(net.Conn)) {
	var serving sync.WaitGroup
	defer serving.Wait()
	for {
		switch conn, err := listener.Accept(); {
		case errors.Is(err, net.ErrClosed):
			return
		case err != nil: // out of file descriptors, most likely
			time.Sleep(pollEvery)
		default:
			serving.Go(func() { serve(conn) })
		}
	}
}

// Pipe joins a client to a server until the server is done or ctx ends, and closes both.
func Pipe(ctx context.Context, client, server net.Conn) {
	closeBoth := func() {
		client.Close()
		server.Close()
	}
	defer context.AfterFunc(ctx, closeBoth)()
	var asking sync.WaitGroup
	asking.Go(func() {
		_, err := io.Copy(server, client)
		if half, ok := server.(interface{ CloseWrite() error }); !ok || err != nil || half.CloseWrite() != nil {
			server.Close()
		}
	})
	_, _ = io.Copy(client, server) // each end sees a failure as the close that follows
	closeBoth()
	asking.Wait()
}
