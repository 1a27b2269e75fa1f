package setup

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/goccy/go-yaml"
)

// kubeconfig is as much of kubectl's file as says how to reach a cluster.
type kubeconfig struct {
	Current  string      `yaml:"current-context"`
	Contexts []kubeEntry `yaml:"contexts"`
	Clusters []kubeEntry `yaml:"clusters"`
	Users    []kubeEntry `yaml:"users"`
}

// kubeEntry is an item of any of the three lists, each of which fills its own member.
type kubeEntry struct {
	Name    string `yaml:"name"`
	Context struct {
		Cluster   string `yaml:"cluster"`
		User      string `yaml:"user"`
		Namespace string `yaml:"namespace"`
	} `yaml:"context"`
	Cluster struct {
		Server   string `yaml:"server"`
		CA       string `yaml:"certificate-authority"`
		CAData   string `yaml:"certificate-authority-data"`
		Proxy    string `yaml:"proxy-url"`
		Insecure bool   `yaml:"insecure-skip-tls-verify"`
	} `yaml:"cluster"`
	User struct {
		Token     string `yaml:"token"`
		TokenFile string `yaml:"tokenFile"`
		Cert      string `yaml:"client-certificate"`
		CertData  string `yaml:"client-certificate-data"`
		Key       string `yaml:"client-key"`
		KeyData   string `yaml:"client-key-data"`
		As        string `yaml:"as"`
	} `yaml:"user"`
}

func named(entries []kubeEntry, name string) kubeEntry {
	if i := slices.IndexFunc(entries, func(e kubeEntry) bool { return e.Name == name }); i >= 0 {
		return entries[i]
	}
	return kubeEntry{}
}

// DefaultKubeconfig returns the first file that kubectl would read, or "" if there is none.
func DefaultKubeconfig() string {
	paths := filepath.SplitList(os.Getenv("KUBECONFIG"))
	if home, err := os.UserHomeDir(); err == nil && len(paths) == 0 {
		paths = []string{filepath.Join(home, ".kube", "config")}
	}
	for _, path := range paths {
		if _, err := os.Stat(path); err == nil {
			return path
		}
	}
	return ""
}

// readKubeconfig points t at the cluster of a file's current context, where the options say nothing
// else. What the file holds inline is added to files. It returns the context's namespace.
func (o *Options) readKubeconfig(t *target, files newFiles) (namespace string, _ error) {
	text, err := os.ReadFile(o.Kubeconfig)
	if err != nil {
		return "", err
	}
	var file kubeconfig
	if yaml.Unmarshal(bytes.TrimPrefix(text, []byte("\ufeff")), &file) != nil { // its error would quote the file's secrets
		return "", fmt.Errorf("%s is not a kubeconfig; `kubectl config view` says what is wrong with it", o.Kubeconfig)
	}
	context := named(file.Contexts, file.Current).Context
	cluster, user := named(file.Clusters, context.Cluster).Cluster, named(file.Users, context.User).User
	if cluster.Server == "" {
		return "", fmt.Errorf("%s has no current context with a server; choose one with `kubectl config use-context`", o.Kubeconfig)
	}

	var faults []error
	place := func(name, path, inline string) string {
		if inline == "" {
			return o.fromKubeconfig(path)
		}
		content, err := base64.StdEncoding.DecodeString(inline)
		if err != nil {
			faults = append(faults, fmt.Errorf("%s: the data for %s is not base64", o.Kubeconfig, name))
		}
		return files.add(t.Name+"-"+name, content)
	}
	t.URL, t.Proxy, t.guessed = cmp.Or(o.URL, cluster.Server), cluster.Proxy, false
	if t.CA == "" {
		if t.CA = place("ca.crt", cluster.CA, cluster.CAData); cluster.Insecure {
			faults = append(faults, fmt.Errorf("%s does not check the server's certificate, and the gateway always does; add --ca FILE", o.Kubeconfig))
		}
	}
	if o.TokenEnv+o.TokenFile == "" {
		t.TokenEnv, t.TokenFile = "", o.fromKubeconfig(user.TokenFile)
		if t.TokenFile == "" && user.Token != "" {
			t.TokenFile = files.add(t.Name+"-token", []byte(user.Token))
		}
		t.ClientCert, t.ClientKey = place("client.crt", user.Cert, user.CertData), place("client.key", user.Key, user.KeyData)
		if t.TokenFile+t.ClientKey == "" || user.As != "" {
			faults = append(faults, fmt.Errorf("the user %q in %s has no token or client certificate of its own, and the gateway runs no login plugin "+
				"and impersonates nobody; add --token-file with the token of a service account", context.User, o.Kubeconfig))
		}
	}
	return context.Namespace, errors.Join(faults...)
}

// fromKubeconfig makes a path absolute that starts at the kubeconfig's folder.
func (o *Options) fromKubeconfig(path string) string {
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	path = filepath.Join(filepath.Dir(o.Kubeconfig), path)
	absolute, _ := filepath.Abs(path) // without a working directory, loading reports the path
	return cmp.Or(absolute, path)
}

// agentKubeconfig is what agent-kubeconfig.tmpl is filled with.
type agentKubeconfig struct{ Server, CA, Token, Namespace string }

// The files that let kubectl reach the gateway. It sends a token only over TLS.
const (
	gatewayCert, gatewayKey = "gateway.crt", "gateway.key"
	agentKubeconfigFile     = "agent.kubeconfig"
)

// planKubernetes takes the target from a kubeconfig, and gives the gateway TLS and the agent a kubeconfig.
func (o *Options) planKubernetes(c *contents, r *Result) error {
	i := slices.IndexFunc(c.Targets, func(t target) bool { return t.Service == "kubernetes" })
	if i < 0 || slices.Contains(o.Services, "mcp") {
		return errors.New("--kubeconfig needs --for kubernetes, and does not go with --for mcp")
	}
	c.TLS, c.files = true, newFiles{}
	namespace, err := o.readKubeconfig(&c.Targets[i], c.files)
	if err != nil {
		return err
	}
	cert, key, err := selfSigned(o.Listen)
	if err != nil {
		return err
	}
	folder, err := filepath.Abs(filepath.Dir(o.Path))
	if err != nil {
		return err
	}
	r.URL, r.CA, r.Kubeconfig = "https://"+o.Listen, filepath.Join(folder, gatewayCert), filepath.Join(folder, agentKubeconfigFile)
	text, err := render("agent-kubeconfig.tmpl", agentKubeconfig{
		Server: r.URL + "/t/" + c.Targets[i].Name, CA: base64.StdEncoding.EncodeToString(cert), Token: r.Agent.Token, Namespace: cmp.Or(namespace, "default"),
	})
	c.files[gatewayCert], c.files[gatewayKey], c.files[agentKubeconfigFile] = cert, key, []byte(text)
	return err
}
