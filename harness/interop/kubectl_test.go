package interop

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"testing"
)

// kubernetes has one Deployment, and as much discovery as kubectl needs to find it.
func kubernetes() http.Handler {
	const (
		deployments = "/apis/apps/v1/namespaces/prod/deployments"
		metadata    = `"metadata": {"name": "api", "namespace": "prod"}`
		deployment  = `{"apiVersion": "apps/v1", "kind": "Deployment", ` + metadata + `, "spec": {"replicas": 1}}`
	)
	mux := http.NewServeMux()
	for route, body := range map[string]string{
		"GET /api":  `{"kind": "APIVersions", "versions": []}`,
		"GET /apis": `{"kind": "APIGroupList", "groups": [{"name": "apps", "versions": [{"groupVersion": "apps/v1", "version": "v1"}]}]}`,
		"GET /apis/apps/v1": `{"kind": "APIResourceList", "groupVersion": "apps/v1", "resources": [
			{"name": "deployments", "singularName": "deployment", "namespaced": true, "kind": "Deployment", "verbs": ["get", "list"]},
			{"name": "deployments/scale", "namespaced": true, "group": "autoscaling", "version": "v1", "kind": "Scale", "verbs": ["patch"]}]}`,
		"GET " + deployments:                  `{"apiVersion": "apps/v1", "kind": "DeploymentList", "items": [` + deployment + `]}`,
		"GET " + deployments + "/api":         deployment,
		"PATCH " + deployments + "/api/scale": `{"apiVersion": "autoscaling/v1", "kind": "Scale", ` + metadata + `, "spec": {"replicas": 3}}`,
	} {
		mux.Handle(route, answer(http.StatusOK, body))
	}
	return mux
}

func TestKubectlReadsAndWrites(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("kubectl"); err != nil && os.Getenv("CI") == "" {
		t.Skip(err)
	}
	s := newService(t, "kubernetes", withTLS, kubernetes())
	kubectl := func(args ...string) (string, error) {
		cmd := command(t, nil, "kubectl", append([]string{
			"--server", s.URL + "/t/kubernetes", "--certificate-authority", s.cert, "--token", s.agent, "-n", "prod",
		}, args...)...)
		cmd.Stderr = nil
		output, err := cmd.CombinedOutput()
		if err != nil {
			return "", fmt.Errorf("%w: %s", err, output)
		}
		return string(output), nil
	}

	listed, err := kubectl("get", "deployments", "-o", "name")
	check(t, err)
	equal(t, "the list", listed, "deployment.apps/api\n")

	scale := func(replicas string) (string, error) {
		return kubectl("scale", "deployment", "api", "--replicas", replicas)
	}
	equal(t, "the output", s.rejectThenApprove("kubernetes-prod", scale, "0", "3"), "deployment.apps/api scaled\n")
	equal(t, "writes", s.written(), []arrival{
		{Call: "PATCH /apis/apps/v1/namespaces/prod/deployments/api/scale", Ticket: "2", Body: `{"spec":{"replicas":3}}`},
	})
}
