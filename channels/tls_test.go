package channels

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/inturn-gateway/inturn/events"
)

func inPEM(kind string, der []byte) string {
	return string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}))
}

// startTLS starts a server that wants a client certificate and answers with the name in it.
func startTLS(t *testing.T) (url, ca string) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, r.Proto, " ", r.TLS.PeerCertificates[0].Subject.CommonName)
	}))
	server.TLS = &tls.Config{ClientAuth: tls.RequireAnyClientCert, NextProtos: []string{"h2", "http/1.1"}}
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(server.Close)
	return server.URL, writeFile(t, "\ufeff"+inPEM("CERTIFICATE", server.Certificate().Raw))
}

func TestClientCertificateAndPrivateAuthority(t *testing.T) {
	url, ca := startTLS(t)
	f := newFixture(t, "url: "+url+", ca: "+ca+", credential: {client_cert: {cert: {vault: cert}, key: {vault: key}}}")
	for _, name := range []string{"first", "renewed"} {
		public, private, _ := ed25519.GenerateKey(nil)
		cert := &x509.Certificate{Subject: pkix.Name{CommonName: name}, NotAfter: time.Now().Add(time.Hour)}
		f.vault.Store("cert", inPEM("CERTIFICATE", must(x509.CreateCertificate(rand.Reader, cert, cert, public, private))))
		f.vault.Store("key", inPEM("PRIVATE KEY", must(x509.MarshalPKCS8PrivateKey(private))))
		for range 2 {
			e := f.send(f.write())
			wantSent(t, e, events.Succeeded, "")
			wantEqual(t, "body", string(e.Result.Body), "HTTP/1.1 "+name)
		}
	}
	f.vault.Store("cert", "not PEM")
	wantUnsent(t, f.send(f.write()), "client_cert needs a PEM certificate")
}

func TestFailedTLSIsUnsent(t *testing.T) {
	url, ca := startTLS(t)
	f := newFixture(t, "url: "+url)
	wantUnsent(t, f.send(f.write()), "the target's ca")

	f = newFixture(t, "url: "+url+", ca: "+ca)
	for range 20 { // The target's alert races the request.
		wantUnsent(t, f.send(f.write()), "certificate required")
	}
}
