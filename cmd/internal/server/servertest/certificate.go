package servertest

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"net"
	"os"
	"time"
)

// TLS is the setting that serves what WriteCertificate wrote.
const TLS = "tls: {cert: ./cert.pem, key: ./key.pem}"

// WriteCertificate makes a new certificate for loopback, and returns what trusts only that one.
func (g *Gateway) WriteCertificate() *tls.Config {
	g.t.Helper()
	public, private, keyErr := ed25519.GenerateKey(nil)
	template := &x509.Certificate{IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, NotAfter: time.Now().Add(time.Hour)}
	certificate, certificateErr := x509.CreateCertificate(rand.Reader, template, template, public, private)
	key, encodeErr := x509.MarshalPKCS8PrivateKey(private)
	certificatePEM := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})
	if err := errors.Join(keyErr, certificateErr, encodeErr,
		os.WriteFile(g.Path("cert.pem"), certificatePEM, 0o600),
		os.WriteFile(g.Path("key.pem"), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}), 0o600),
	); err != nil {
		g.t.Fatal(err)
	}
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(certificatePEM)
	return &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12}
}
