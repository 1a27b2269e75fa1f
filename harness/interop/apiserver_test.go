package interop

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// A cluster is a real kube-apiserver with its etcd. It has no controllers and no nodes, so its
// objects change only when a test changes them.
type cluster struct {
	t       *testing.T
	URL, CA string
	cache   string // kubectl's
}

// need skips the test if a program is missing, and fails it in CI.
func need(t *testing.T, programs ...string) {
	t.Helper()
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil && os.Getenv("CI") == "" {
			t.Skip(err)
		} else if err != nil {
			t.Fatal(err)
		}
	}
}

func freePort(t *testing.T) int {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	check(t, err)
	defer listener.Close()
	return listener.Addr().(*net.TCPAddr).Port
}

// startCluster returns once the server is ready. Its administrator's token is credential.
func startCluster(t *testing.T) *cluster {
	t.Helper()
	need(t, "etcd", "kube-apiserver", "kubectl")
	dir := t.TempDir()
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	check(t, err)
	keyFile, tokens := filepath.Join(dir, "accounts.pem"), filepath.Join(dir, "tokens.csv")
	writePEM(t, keyFile, "RSA PRIVATE KEY", x509.MarshalPKCS1PrivateKey(key))
	check(t, os.WriteFile(tokens, []byte(credential+",admin,admin,system:masters\n"), 0o600))

	etcd, port := fmt.Sprint("http://127.0.0.1:", freePort(t)), freePort(t)
	startQuietly(t, "etcd", "--data-dir", filepath.Join(dir, "etcd"), "--unsafe-no-fsync",
		"--listen-client-urls", etcd, "--advertise-client-urls", etcd, "--listen-peer-urls", "http://127.0.0.1:0")
	startQuietly(t, "kube-apiserver", "--etcd-servers", etcd, "--cert-dir", dir, "--token-auth-file", tokens,
		"--bind-address", "127.0.0.1", "--advertise-address", "127.0.0.1", "--secure-port", fmt.Sprint(port),
		"--endpoint-reconciler-type", "none", "--service-cluster-ip-range", "10.0.0.0/24", "--disable-admission-plugins", "ServiceAccount",
		"--service-account-issuer", "https://127.0.0.1", "--service-account-key-file", keyFile, "--service-account-signing-key-file", keyFile)

	c := &cluster{t: t, URL: fmt.Sprint("https://127.0.0.1:", port), CA: filepath.Join(dir, "apiserver.crt"), cache: filepath.Join(dir, "cache")}
	for deadline := time.Now().Add(patience); ; time.Sleep(250 * time.Millisecond) {
		if _, err := c.run(c.URL, c.CA, credential, "", "get", "--raw", "/readyz"); err == nil {
			return c
		} else if time.Now().After(deadline) {
			t.Fatalf("the API server did not become ready: %v", err)
		}
	}
}

// startQuietly runs a server until the test ends, and shows the end of its log if the test fails.
func startQuietly(t *testing.T, program string, args ...string) {
	t.Helper()
	var log strings.Builder
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Env, cmd.Stderr = []string{}, &log
	check(t, cmd.Start())
	t.Cleanup(func() {
		if _ = cmd.Wait(); t.Failed() {
			t.Logf("%s: …%s", program, log.String()[max(0, log.Len()-1000):])
		}
	})
}

// kubectl goes straight to the server, around any gateway.
func (c *cluster) kubectl(stdin string, args ...string) string {
	c.t.Helper()
	output, err := c.run(c.URL, c.CA, credential, stdin, args...)
	check(c.t, err)
	return output
}

// run is kubectl with any server, such as a gateway in front of the cluster.
func (c *cluster) run(server, ca, token, stdin string, args ...string) (string, error) {
	cmd := command(c.t, nil, "kubectl", append([]string{"--server", server, "--certificate-authority", ca, "--token", token, "--cache-dir", c.cache}, args...)...)
	cmd.Stdin, cmd.Stderr = strings.NewReader(stdin), nil
	output, err := cmd.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("%w: %s", err, output)
	}
	return string(output), nil
}

// behindGateway starts a gateway for the cluster, with the configuration that `inturn init` writes.
func (c *cluster) behindGateway() *service {
	c.t.Helper()
	s := newTLSService(c.t, nil) // only for its certificate
	s.serve(c.t, "kubernetes", withTLS, c.URL, c.CA)
	return s
}
