package http_test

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
	"github.com/inturn-gateway/inturn/harness/channeltest"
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
	return server.URL, channeltest.WriteFile(t, "\ufeff"+inPEM("CERTIFICATE", server.Certificate().Raw))
}

func TestClientCertificateAndPrivateAuthority(t *testing.T) {
	url, ca := startTLS(t)
	f := channeltest.New(t, "url: "+url+", ca: "+ca+", credential: {client_cert: {cert: {vault: cert}, key: {vault: key}}}")
	for _, name := range []string{"first", "renewed"} {
		public, private, _ := ed25519.GenerateKey(nil)
		cert := &x509.Certificate{Subject: pkix.Name{CommonName: name}, NotAfter: time.Now().Add(time.Hour)}
		f.Vault.Store("cert", inPEM("CERTIFICATE", channeltest.Must(x509.CreateCertificate(rand.Reader, cert, cert, public, private))))
		f.Vault.Store("key", inPEM("PRIVATE KEY", channeltest.Must(x509.MarshalPKCS8PrivateKey(private))))
		for range 2 {
			e := f.Attempt(f.Write())
			channeltest.WantSent(t, e, events.Succeeded, "")
			channeltest.WantEqual(t, "body", string(e.Result.Body), "HTTP/1.1 "+name)
		}
	}
	f.Vault.Store("cert", "not PEM")
	channeltest.WantUnsent(t, f.Attempt(f.Write()), "client_cert needs a PEM certificate")
}

func TestFailedTLSIsUnsent(t *testing.T) {
	url, ca := startTLS(t)
	f := channeltest.New(t, "url: "+url)
	channeltest.WantUnsent(t, f.Attempt(f.Write()), "the target's ca")

	f = channeltest.New(t, "url: "+url+", ca: "+ca)
	for range 20 { // The target's alert races the request.
		channeltest.WantUnsent(t, f.Attempt(f.Write()), "certificate required")
	}
}
