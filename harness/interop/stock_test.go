package interop

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"
)

// byHand skips a test whose programs are missing, even in CI, which has no time for it.
func byHand(t *testing.T, programs ...string) {
	t.Helper()
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			t.Skip(err)
		}
	}
}

// A stock is a gateway in front of a real server, as `inturn init` set it up.
type stock struct {
	*gateway
	dir, kubeconfig string
}

func initStock(t *testing.T, args ...string) *stock {
	t.Helper()
	type identity struct {
		Token string `json:"token"`
	}
	s := &stock{dir: t.TempDir()}
	made := decode[struct {
		Agent      identity `json:"agent"`
		Reviewer   identity `json:"reviewer"`
		Kubeconfig string   `json:"kubeconfig"`
	}](t, []byte(start(t, command(t, nil, binary(t), append([]string{"init", "--json", "--config", s.path("inturn.yaml"),
		"--listen", fmt.Sprint("127.0.0.1:", freePort(t)), "--nats-listen", "127.0.0.1:0"}, args...)...)).finish()))
	s.gateway, s.kubeconfig = &gateway{t: t, agent: made.Agent.Token, reviewer: made.Reviewer.Token}, made.Kubeconfig
	return s
}

func (s *stock) path(name string) string { return filepath.Join(s.dir, name) }

// start trusts the certificate in gateway.crt, if there is one.
func (s *stock) start(env ...string) {
	s.URL = serve(s.t, s.path("inturn.yaml"), env...).URL
	roots := x509.NewCertPool()
	if pem, err := os.ReadFile(s.path("gateway.crt")); err == nil {
		roots.AppendCertsFromPEM(pem)
	}
	s.client = &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}}
}

// run returns all that a program prints.
func run(t *testing.T, env []string, program string, args ...string) (string, error) {
	cmd := command(t, env, program, args...)
	cmd.Stderr = nil
	output, err := cmd.CombinedOutput()
	if err != nil {
		err = fmt.Errorf("%s %q: %w: %s", program, args, err, output)
	}
	return string(output), err
}

// approving runs a job, and approves each card that appears with the given fields, such as `"for": "1m",`.
func (s *stock) approving(fields string, job func() (string, error)) (output string, decisions int, err error) {
	s.t.Helper()
	type cards struct {
		Cards []ticket `json:"cards"`
	}
	done := make(chan struct{})
	result := sync.OnceValues(func() (string, error) { defer close(done); return job() })
	go result() //nolint:errcheck // the caller gets the same values
	for {
		select {
		case <-done:
			output, err = result()
			return output, decisions, err
		case <-time.After(20 * time.Millisecond):
		}
		for _, listed := range call[cards](s.gateway, s.reviewer, http.MethodGet, s.URL+"/v1/cards", "").Cards {
			if card := s.card(listed.Ref); card.State == "pending" {
				call[ticket](s.gateway, s.reviewer, http.MethodPost, s.URL+"/v1/tickets/"+card.Ref+"/approve", fmt.Sprintf(`{%s "digest": %q}`, fields, card.Digest))
				decisions++
			}
		}
	}
}

// expect runs a job that must print some words, and take so many decisions.
func (s *stock) expect(decisions int, fields, words string, job func() (string, error)) {
	s.t.Helper()
	output, made, err := s.approving(fields, job)
	if err != nil || made != decisions || !strings.Contains(output, words) {
		s.t.Errorf("got %q and %v after %d decisions; want %q after %d", output, err, made, words, decisions)
	}
}

const once, forTheJob = "", `"for": "5m",`

func writeFile(t *testing.T, path, content string) string {
	t.Helper()
	check(t, os.MkdirAll(filepath.Dir(path), 0o700))
	check(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

// await repeats a step until it works.
func await(t *testing.T, step func() (string, error)) {
	t.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(250 * time.Millisecond) {
		if _, err := step(); err == nil {
			return
		} else if time.Now().After(deadline) {
			t.Fatal(err)
		}
	}
}
