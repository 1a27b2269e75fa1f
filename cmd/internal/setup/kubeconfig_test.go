package setup

import (
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func initFromKubeconfig(t *testing.T, user string) (folder string, _ *Result, _ error) {
	t.Helper()
	folder, source := t.TempDir(), filepath.Join(t.TempDir(), "config")
	text := "\ufeffcurrent-context: b\ncontexts: [{name: a}, {name: b, context: {cluster: c, user: u, namespace: prod}}]\n" +
		"clusters: [{name: c, cluster: {server: 'https://127.0.0.1:6443'}}]\nusers: [{name: u, user: " + user + "}]\n"
	if err := os.WriteFile(source, []byte(strings.ReplaceAll(text, "\n", "\r\n")), 0o600); err != nil {
		t.Fatal(err)
	}
	r, err := Write(Options{
		Path: filepath.Join(folder, "inturn.yaml"), Listen: "127.0.0.1:7442", NATSListen: "127.0.0.1:7443",
		Agent: "agent", Reviewer: "reviewer", Services: []string{"kubernetes"}, Kubeconfig: source,
	})
	return folder, r, err
}

func TestAKubeconfigGivesTheAgentOneWithoutTheClustersCredential(t *testing.T) {
	cert, key, err := selfSigned("")
	if err != nil {
		t.Fatal(err)
	}
	inline := base64.StdEncoding.EncodeToString
	folder, r, err := initFromKubeconfig(t, fmt.Sprintf("{token: the-clusters-token, client-certificate-data: %s, client-key-data: %s}", inline(cert), inline(key)))
	if err != nil || len(r.ToDo) > 0 {
		t.Fatalf("%+v, %v", r, err)
	}
	for _, name := range []string{"gateway", "kubernetes-client"} {
		if _, err := tls.LoadX509KeyPair(filepath.Join(folder, name+".crt"), filepath.Join(folder, name+".key")); err != nil {
			t.Error(err)
		}
	}
	agents, _ := os.ReadFile(r.Kubeconfig)
	config, _ := os.ReadFile(r.Config)
	both := string(agents) + string(config)
	for _, want := range []string{"https://127.0.0.1:7442/t/kubernetes", r.Agent.Token, `"prod"`, "./kubernetes-token", "client_cert"} {
		if !strings.Contains(both, want) || strings.Contains(both, "the-clusters-token") {
			t.Fatalf("want %s and no secret in:\n%s", want, both)
		}
	}
}

func TestAKubeconfigWithALoginPluginLeavesNothingBehind(t *testing.T) {
	folder, _, err := initFromKubeconfig(t, "{exec: {command: login}}")
	if files, _ := os.ReadDir(folder); err == nil || !strings.Contains(err.Error(), "--token-file") || len(files) > 0 {
		t.Errorf("got %v and the files %v", err, files)
	}
}
