package interop

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

const (
	webDeployment = `{"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "web"}, "spec": {"selector": {"matchLabels": {"app": "web"}},
		"template": {"metadata": {"labels": {"app": "web"}}, "spec": {"containers": [{"name": "web", "image": "web:1"}]}}}}`
	settings = `{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": %q}, "data": {"colour": %q}}`
)

func TestKubectlAndHelmOnARealCluster(t *testing.T) {
	t.Parallel()
	byHand(t, "etcd", "kube-apiserver", "kubectl", "helm")
	c := startCluster(t)
	s := initStock(t, "--for", "kubernetes", "--kubeconfig", writeFile(t, t.TempDir()+"/config", fmt.Sprintf(`
current-context: c
contexts: [{name: c, context: {cluster: c, user: u}}]
clusters: [{name: c, cluster: {server: %q, certificate-authority: %q}}]
users: [{name: u, user: {token: %s}}]`, c.URL, c.CA, credential)))
	s.start()
	env := []string{"KUBECONFIG=" + s.kubeconfig, "KUBECACHEDIR=" + s.path("cache")}
	job := func(line string) func() (string, error) {
		words := strings.Fields(line)
		return func() (string, error) { return run(t, env, words[0], words[1:]...) }
	}
	follow := func(line string) (await func(words string)) {
		p := start(t, command(t, env, "kubectl", strings.Fields(line)...))
		return func(words string) {
			t.Helper()
			for line := ""; !strings.Contains(line, words); {
				var err error
				line, err = p.stdout.ReadString('\n')
				check(t, err)
			}
		}
	}

	red, blue := writeFile(t, s.path("red"), fmt.Sprintf(settings, "a", "red")), writeFile(t, s.path("blue"), fmt.Sprintf(settings, "a", "blue"))
	s.expect(1, once, "created", job("kubectl apply -f "+red))
	s.expect(0, once, "yes", job("kubectl auth can-i create pods"))
	if diff, decisions, _ := s.approving(once, job("kubectl diff -f "+blue)); decisions != 0 || !strings.Contains(diff, "+  colour: blue") {
		t.Errorf("after %d decisions the difference is %s", decisions, diff)
	}
	equal(t, "the colour after a diff", c.kubectl("", "get", "cm", "a", "-o", "jsonpath={.data.colour}"), "red")

	watch := follow("get configmaps -w -o name")
	watch("configmap/a")
	s.expect(1, once, "created", job("kubectl create configmap b"))
	watch("configmap/b")
	s.expect(1, once, "deleted", job("kubectl delete configmap b"))

	s.expect(1, once, "created", job("kubectl create -f "+writeFile(t, s.path("web"), webDeployment)))
	s.expect(1, once, "scaled", job("kubectl scale deployment web --replicas 2"))
	rollout := follow("rollout status deployment web")
	rollout("Waiting")
	c.kubectl("", "patch", "deployment", "web", "--subresource", "status", "-p",
		`{"status": {"observedGeneration": 2, "replicas": 2, "updatedReplicas": 2, "readyReplicas": 2, "availableReplicas": 2}}`)
	rollout("successfully rolled out")

	c.addPodThatLogs("the token is " + credential)
	follow("logs -f talker")("the token is [redacted]")

	writeFile(t, s.path("chart/Chart.yaml"), "apiVersion: v2\nname: shop\nversion: 1.0.0\n")
	writeFile(t, s.path("chart/templates/settings.yaml"), fmt.Sprintf(settings, "shop", "{{.Values.colour}}"))
	if _, _, err := s.approving(once, job("helm install shop "+s.path("chart")+" --set colour=red")); err != nil {
		t.Fatal(err)
	}
	s.expect(1, once, "deployed", job("helm list"))
	s.expect(1, forTheJob, "REVISION: 2", job("helm upgrade shop "+s.path("chart")+" --wait --set colour=blue"))
	equal(t, "the chart's colour", c.kubectl("", "get", "cm", "shop", "-o", "jsonpath={.data.colour}"), "blue")
}

// addPodThatLogs adds the pod talker, on a node whose stand-in kubelet says one line and stays open.
func (c *cluster) addPodThatLogs(line string) {
	kubelet := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintln(w, line)
		_ = http.NewResponseController(w).Flush()
		select {
		case <-r.Context().Done():
		case <-c.t.Context().Done():
		}
	}))
	c.t.Cleanup(kubelet.Close)
	c.kubectl(fmt.Sprintf(`{"apiVersion": "v1", "kind": "Node", "metadata": {"name": "n"}, "status": {
		"addresses": [{"type": "InternalIP", "address": "127.0.0.1"}], "daemonEndpoints": {"kubeletEndpoint": {"Port": %d}}}}
		{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "talker"}, "spec": {"nodeName": "n", "containers": [{"name": "c", "image": "c"}]}}`,
		kubelet.Listener.Addr().(*net.TCPAddr).Port), "create", "-f", "-")
}
