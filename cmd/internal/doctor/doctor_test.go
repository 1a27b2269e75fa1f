package doctor

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/inturn-gateway/inturn/events/store"
	"github.com/inturn-gateway/inturn/harness/target"
)

// clinic is a working directory with a sound configuration and the two targets that it names.
type clinic struct {
	*testing.T
	web  *target.HTTP
	host *target.SSH
}

func newClinic(t *testing.T) clinic {
	t.Helper()
	t.Chdir(t.TempDir())
	t.Setenv("API_TOKEN", "hunter2")
	web, err := target.StartHTTP()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(web.Close)
	host, err := target.StartSSH()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(host.Close)
	c := clinic{t, web, host}
	_, _, err = host.WriteFiles(".")
	c.must(err)
	c.configure("")
	return c
}

func (c clinic) must(err error) {
	c.Helper()
	if err != nil {
		c.Fatal(err)
	}
}

func (c clinic) write(name, text string) {
	c.Helper()
	c.must(os.WriteFile(name, []byte(text), 0o600))
}

// configure writes the sound configuration, which ends among the targets, and then more.
func (c clinic) configure(more string) {
	c.Helper()
	c.write("inturn.yaml", fmt.Sprintf(`ssh_config: none
reviewers: {lead: {token: {sha256: %s}}}
targets:
  web: {url: %q, credential: {bearer: {env: API_TOKEN}}}
  host: {ssh: "deploy@%s", known_hosts: known_hosts, credential: {ssh_key: {file: id_ed25519}}}
%s`, strings.Repeat("a", 64), c.web.URL, c.host.Addr, more))
}

func (c clinic) certificate(left time.Duration) {
	c.Helper()
	public, private, err := ed25519.GenerateKey(nil)
	c.must(err)
	fields := &x509.Certificate{NotAfter: time.Now().Add(left)}
	cert, err := x509.CreateCertificate(rand.Reader, fields, fields, public, private)
	c.must(err)
	key, err := x509.MarshalPKCS8PrivateKey(private)
	c.must(err)
	c.write("cert.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert})))
	c.write("key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))
	c.configure("tls: {cert: cert.pem, key: key.pem}")
}

func TestASoundConfigurationPassesAndSendsNothing(t *testing.T) {
	c := newClinic(t)
	report := Examine(t.Context(), "inturn.yaml")
	var got []string
	for _, f := range report.Findings {
		got = append(got, fmt.Sprint(f.Status, " ", f.Check))
	}
	want := []string{"ok configuration", "ok secrets", "ok key", "ok data", "ok file modes", "warn same user", "ok target host", "ok target web"}
	if !report.OK || !slices.Equal(got, want) {
		t.Errorf("got %+v", report)
	}
	if sent := c.web.Log() + c.host.Log(); sent != "" {
		t.Errorf("the targets received:\n%s", sent)
	}
	if _, err := os.Stat("data"); err == nil {
		t.Error("the data folder was made")
	}
}

func TestFindings(t *testing.T) {
	for _, tc := range []struct {
		status       Status
		check, words string
		spoil        func(clinic)
	}{
		{Fail, "configuration", `inturn.yaml:6: unknown key "lisen"`, func(c clinic) { c.configure("lisen: a") }},
		{Fail, "configuration", "inturn init", func(c clinic) { c.must(os.Remove("inturn.yaml")) }},
		{Warn, "configuration", "mutations, which would pass unreviewed and unordered", func(c clinic) {
			c.configure("actions: {search: {target: web, match: POST /graphql, read: true, approval: allow}}")
		}},
		{Fail, "secrets", "API_TOKEN is empty", func(c clinic) { c.Setenv("API_TOKEN", "") }},
		{Warn, "target vaulted", "vault", func(c clinic) {
			c.configure(fmt.Sprintf("  vaulted: {url: %q, credential: {bearer: {vault: a}}}", c.web.URL))
		}},
		{Fail, "key", "holds a log, but its key", func(c clinic) {
			log, err := store.Open(c.Context(), store.Options{Dir: "data"})
			c.must(err)
			c.must(log.Close())
		}},
		{Fail, "key", "inturn.key", func(c clinic) { c.write("inturn.key", "junk") }},
		{Fail, "data", "not a directory", func(c clinic) { c.write("data", "") }},
		{Warn, "tls", "expires on", func(c clinic) { c.certificate(time.Hour) }},
		{Fail, "tls", "expired on", func(c clinic) { c.certificate(-time.Hour) }},
		{Warn, "file modes", "id_ed25519 has mode 0644", func(c clinic) { c.must(os.Chmod("id_ed25519", 0o644)) }},
		{Warn, "file modes", "inturn.yaml has mode 0666", func(c clinic) { c.must(os.Chmod("inturn.yaml", 0o666)) }},
		{Fail, "target gone", "refused", func(c clinic) {
			listener, err := net.Listen("tcp", "127.0.0.1:0")
			c.must(err)
			c.must(listener.Close())
			c.configure(fmt.Sprintf("  gone: {url: 'http://%s'}", listener.Addr()))
		}},
		{Fail, "target host", "host key mismatch", func(c clinic) {
			other, err := target.StartSSH()
			c.must(err)
			other.Close()
			c.write("known_hosts", strings.Fields(c.host.KnownHosts)[0]+" "+strings.Join(strings.Fields(other.KnownHosts)[1:], " "))
		}},
	} {
		t.Run(tc.check, func(t *testing.T) {
			tc.spoil(newClinic(t))
			report := Examine(t.Context(), "inturn.yaml")
			found := slices.ContainsFunc(report.Findings, func(f Finding) bool {
				return f.Status == tc.status && f.Check == tc.check && strings.Contains(f.Detail, tc.words)
			})
			if !found || report.OK != (tc.status == Warn) || strings.Contains(fmt.Sprint(report), "hunter2") {
				t.Errorf("want %s with %q, got %+v", tc.status, tc.words, report)
			}
		})
	}
}
