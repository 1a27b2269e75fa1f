package interop

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
)

const objects = `
apiVersion: apps/v1
kind: Deployment
metadata: {name: api}
spec:
  replicas: 3
  selector: {matchLabels: {app: api}}
  template:
    metadata: {labels: {app: api}}
    spec: {containers: [{name: api, image: "api:1"}]}
---
{apiVersion: v1, kind: Secret, metadata: {name: db}, stringData: {password: the-old-password}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: flags}, data: {beta: "off"}}
`

// previewed is a cluster behind a gateway, with the objects above in the namespace prod.
type previewed struct {
	*cluster
	gateway *service
	tickets int
}

const prodLane = "kubernetes-prod"

// ask starts kubectl through the gateway and returns its card. The function waits for kubectl's end.
func (p *previewed) ask(args ...string) (card, func() (string, error)) {
	p.tickets++
	ref := fmt.Sprint(prodLane, ":", p.tickets)
	done := p.gateway.ask(ref, func(string) (string, error) {
		return p.run(p.gateway.URL+"/t/kubernetes", p.gateway.cert, p.gateway.agent, "", append([]string{"-n", "prod"}, args...)...)
	}, "")
	return p.gateway.card(ref), done
}

// submit asks for a call that kubectl would not make, and returns its card.
func (p *previewed) submit(method, path, contentType, body string) card {
	p.tickets++
	request, err := json.Marshal(map[string]any{
		"target": "kubernetes", "method": method, "path": path, "headers": map[string]string{"Content-Type": contentType}, "body": body,
	})
	check(p.t, err)
	g := p.gateway
	return g.card(call[ticket](g.gateway, g.agent, http.MethodPost, g.URL+"/v1/tickets", string(request)).Ref)
}

func (p *previewed) awaitReopened(ref string) card {
	p.t.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(20 * time.Millisecond) {
		if card := p.gateway.card(ref); card.Reopened {
			return card
		} else if card.State != "approved" || time.Now().After(deadline) {
			p.t.Fatalf("%s is %s, and was not reopened", ref, card.State)
		}
	}
}

func (p *previewed) wantReplicas(want string) {
	p.t.Helper()
	equal(p.t, "the replicas", p.kubectl("", "-n", "prod", "get", "deployment", "api", "-o", "jsonpath={.spec.replicas}"), want)
}

func (p *previewed) want(text string, parts ...string) {
	p.t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			p.t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

func (p *previewed) succeed(done func() (string, error)) {
	p.t.Helper()
	_, err := done()
	check(p.t, err)
}

func TestPreviewsOfARealKubernetesServer(t *testing.T) {
	t.Parallel()
	p := &previewed{cluster: startCluster(t)}
	p.kubectl("", "create", "namespace", "prod")
	p.kubectl(objects, "-n", "prod", "apply", "--validate=false", "-f", "-")
	p.gateway = p.behindGateway()

	p.secondScaleComesBack()
	p.outsideChangeStopsAWrite()
	p.noPreviewWrites()
}

func (p *previewed) secondScaleComesBack() {
	first, firstDone := p.ask("scale", "deployment", "api", "--replicas", "7")
	p.want(first.Preview.Diff, "-  replicas: 3\n+  replicas: 7\n")
	second, secondDone := p.ask("scale", "deployment", "api", "--replicas", "5")
	p.gateway.approve(second.Ref)
	p.gateway.approve(first.Ref)
	p.succeed(firstDone)

	second = p.awaitReopened(second.Ref)
	p.want(second.Preview.Drift, "-  replicas: 3\n+  replicas: 7\n")
	p.want(second.Preview.Diff, "-  replicas: 7\n+  replicas: 5\n")
	p.wantReplicas("7")
	p.gateway.approve(second.Ref)
	p.succeed(secondDone)
	p.wantReplicas("5")
}

func (p *previewed) outsideChangeStopsAWrite() {
	card, done := p.ask("set", "image", "deployment/api", "api=api:2")
	p.kubectl("", "-n", "prod", "scale", "deployment", "api", "--replicas", "9")
	p.gateway.approve(card.Ref)
	p.want(p.awaitReopened(card.Ref).Preview.Drift, "+  replicas: 9\n")
	p.want(p.kubectl("", "-n", "prod", "get", "deployment", "api", "-o", "yaml"), "image: api:1")

	// What a controller does reopens nothing.
	p.kubectl("", "-n", "prod", "patch", "deployment", "api", "--subresource", "status", "-p", `{"status": {"replicas": 9}}`)
	p.kubectl("", "-n", "prod", "annotate", "deployment", "api", "deployment.kubernetes.io/revision=2")
	p.gateway.approve(card.Ref)
	p.succeed(done)
}

func (p *previewed) noPreviewWrites() {
	const (
		core, deployment = "/api/v1/namespaces/prod/", "/apis/apps/v1/namespaces/prod/deployments/api"
		plain, merge     = "application/json", "application/merge-patch+json"
	)
	everything := func() string {
		return p.kubectl("", "-n", "prod", "get", "deployments,secrets,configmaps", "-o", "yaml") + p.kubectl("", "get", "namespace", "prod", "-o", "yaml")
	}
	before := everything()
	for _, c := range [][5]string{
		{"POST", core + "configmaps", plain, `{"metadata": {"name": "new"}, "data": {"a": "b"}}`, "+  a: b\n"},
		{"POST", core + "secrets", plain, `{"metadata": {"name": "new"}, "stringData": {"key": "the-new-password"}}`, "+  key: (hidden)\n"},
		{"PUT", core + "configmaps/flags?dryRun=", plain, `{"metadata": {"name": "flags"}, "data": {"beta": "yes please"}}`, "+  beta: yes please\n"},
		{"PATCH", core + "configmaps/applied?fieldManager=agent", "application/apply-patch+yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: applied}}", "+  name: applied\n"},
		{"PATCH", deployment + "?dryrun=no", merge, `{"spec": {"paused": true}}`, "+  paused: true\n"},
		{"PATCH", core + "secrets/db", merge, `{"stringData": {"password": "the-new-password"}}`, "+  password: (hidden, changed)\n"},
		{"PATCH", core + "secrets/db", "application/json-patch+json", `[{"op": "copy", "from": "/data", "path": "/metadata/annotations"}]`, "+    password: (hidden)\n"},
		{"DELETE", deployment, plain, `{"kind": "DeleteOptions", "apiVersion": "v1", "propagationPolicy": "Background"}`, "-kind: Deployment\n"},
		{"DELETE", core + "secrets/db", plain, "", "-  password: (hidden)\n"},
		{"DELETE", "/api/v1/namespaces/prod", plain, "", "-kind: Namespace\n"},
	} {
		card := p.submit(c[0], c[1], c[2], c[3])
		p.want(card.Preview.Diff+card.Preview.Error, c[4])
		// Both passwords start with the same three letters, and so does their base64.
		if shown := fmt.Sprint(card.Preview); strings.Contains(shown, "-password") || strings.Contains(shown, "dGhl") {
			p.t.Errorf("%s %s shows a secret: %s", c[0], c[1], shown)
		}
	}
	equal(p.t, "the cluster after the previews", everything(), before)
}
