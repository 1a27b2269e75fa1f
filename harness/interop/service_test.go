package interop

import (
	"bytes"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
)

// A service is a fake target on loopback, behind a gateway with the configuration that `inturn init --for` writes.
type service struct {
	*gateway
	target *httptest.Server
	cert   string // a PEM file; the target's certificate, and the gateway's if it has TLS

	mu     sync.Mutex
	writes []arrival
}

type scheme bool

const plain, withTLS scheme = false, true

func newService(t *testing.T, name string, secure scheme, api http.Handler) *service {
	t.Helper()
	s := newTLSService(t, api)
	s.serve(t, name, secure, s.target.URL, s.cert)
	return s
}

// newTLSService starts the fake target, and no gateway yet.
func newTLSService(t *testing.T, api http.Handler) *service {
	t.Helper()
	s := &service{cert: filepath.Join(t.TempDir(), "cert.pem")}
	s.target = httptest.NewTLSServer(s.recording(api))
	t.Cleanup(s.target.Close)
	writePEM(t, s.cert, "CERTIFICATE", s.target.Certificate().Raw)
	return s
}

// serve starts the gateway of a preset, for a target at url whose certificate is in the file ca.
func (s *service) serve(t *testing.T, name string, secure scheme, url, ca string) {
	t.Helper()
	type identity struct {
		Token string `json:"token"`
	}
	config := filepath.Join(filepath.Dir(s.cert), "inturn.yaml")
	made := decode[struct {
		Agent    identity `json:"agent"`
		Reviewer identity `json:"reviewer"`
	}](t, []byte(start(t, command(t, nil, binary(t), "init", "--json", "--config", config,
		"--for", name, "--url", url, "--ca", ca, "--token-env", "CREDENTIAL",
		"--listen", "127.0.0.1:0", "--nats-listen", "127.0.0.1:0")).finish()))
	if secure {
		s.addTLS(t, config)
	}

	s.gateway = serve(t, config, "CREDENTIAL="+credential)
	s.client, s.agent, s.reviewer = s.target.Client(), made.Agent.Token, made.Reviewer.Token
}

func (s *service) addTLS(t *testing.T, config string) {
	t.Helper()
	key, err := x509.MarshalPKCS8PrivateKey(s.target.TLS.Certificates[0].PrivateKey)
	check(t, err)
	writePEM(t, filepath.Join(filepath.Dir(config), "key.pem"), "PRIVATE KEY", key)
	text, err := os.ReadFile(config)
	check(t, err)
	check(t, os.WriteFile(config, append(text, "\ntls: {cert: cert.pem, key: key.pem}\n"...), 0o600))
}

func writePEM(t *testing.T, path, kind string, der []byte) {
	t.Helper()
	check(t, os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}), 0o600))
}

// recording refuses a call without the credential, and keeps the writes.
func (s *service) recording(api http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil || r.Header.Get("Authorization") != "Bearer "+credential {
			http.Error(w, "no credential, or a cut body", http.StatusUnauthorized)
			return
		}
		if r.Method != http.MethodGet && !r.URL.Query().Has("dryRun") {
			s.mu.Lock()
			s.writes = append(s.writes, arrival{
				Call: r.Method + " " + r.URL.Path, Ticket: r.Header.Get("Inturn-Ticket"), Body: string(bytes.TrimSpace(body)),
			})
			s.mu.Unlock()
		}
		w.Header().Set("Content-Type", "application/json")
		api.ServeHTTP(w, r)
	})
}

func (s *service) written() []arrival {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.writes)
}

func (s *service) writtenTickets() (tickets []string) {
	for _, write := range s.written() {
		tickets = append(tickets, write.Ticket)
	}
	return tickets
}

// A clientWrite makes a write with a real client, and returns something from the service's answer.
type clientWrite func(value string) (string, error)

// ask starts a write, and returns once its card is pending. The function waits for its end.
func (s *service) ask(ref string, write clientWrite, value string) func() (string, error) {
	s.t.Helper()
	result := sync.OnceValues(func() (string, error) { return write(value) })
	go result() //nolint:errcheck // the caller gets the same values
	s.awaitCard(ref)
	return result
}

// rejectThenApprove makes two writes in a lane. The first is rejected, which its client must report
// with the ref and the reviewer's reason. It returns what the client made of the answer to the second.
func (s *service) rejectThenApprove(lane string, write clientWrite, rejected, approved string) string {
	s.t.Helper()
	const reason = "not during the freeze"
	result := s.ask(lane+":1", write, rejected)
	s.reject(lane+":1", reason)
	if _, err := result(); !strings.Contains(fmt.Sprint(err), reason) || !strings.Contains(err.Error(), lane+":1") {
		s.t.Errorf("a rejected write gave the error %v, want the ref and the reviewer's reason", err)
	}

	result = s.ask(lane+":2", write, approved)
	equal(s.t, "writes before an approval", s.written(), nil)
	s.approve(lane + ":2")
	answer, err := result()
	check(s.t, err)
	return answer
}

func answer(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}
}
