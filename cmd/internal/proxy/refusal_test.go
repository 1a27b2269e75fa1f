package proxy_test

import (
	"net/http"
	"regexp"
	"testing"

	st "github.com/inturn-gateway/inturn/cmd/internal/server/servertest"
	"github.com/inturn-gateway/inturn/harness/target"
	"github.com/inturn-gateway/inturn/lanes/api"
)

func signedFor(service string) string {
	return "Authorization: AWS4-HMAC-SHA256 Credential=" + st.Token(st.AgentA) + "/20270102/eu-west-1/" + service + "/aws4_request, Signature=00"
}

func TestARejectionIsWrittenWhereEachClientLooks(t *testing.T) {
	g := st.Start(t, "")
	const why = `release:\d [^<}]*use staging`
	for _, c := range []struct{ client, header, mediaType, body string }{
		{"Stripe, OpenAI", "User-Agent: Stripe/v1", "application/problem+json", `"error":{[^}]*"message":"` + why},
		{"GraphQL", "User-Agent: gql", "application/problem+json", `"errors":\[{"message":"` + why},
		{"Octokit", "Accept: application/vnd.github.v3+json", "application/json", `"state":"rejected","message":"` + why},
		{"kubectl", "User-Agent: kubectl/v1.34.3 (linux/amd64) kubernetes/df11db1", "application/json", why + `.*"kind":"Status","status":"Failure"`},
		{"S3", signedFor("s3"), "application/xml", `^<Error><Code>inturn_rejected</Code><Message>` + why},
		{"EC2", signedFor("ec2"), "application/xml", `^<Response><Errors><Error>.*` + why},
		{"Route 53", signedFor("route53"), "application/xml", `^<ErrorResponse><Error>.*` + why},
		{"DynamoDB", signedFor("dynamodb"), "application/json", `"message":"` + why},
	} {
		write := func() st.Answer { return g.Call(st.AgentA, "POST /t/docs/write", "{}", "Inturn-Wait: 0s", c.header) }
		st.OK[api.Ticket](g, st.Reviewer, "POST /v1/tickets/"+write().Header.Get("Inturn-Ref")+"/reject", `{"reason": "use staging"}`)
		got := write()
		if got.Status != http.StatusForbidden || got.Header.Get("Content-Type") != c.mediaType || !regexp.MustCompile(c.body).MatchString(got.Body) {
			t.Errorf("%s: got %d %s %s", c.client, got.Status, got.Header.Get("Content-Type"), got.Body)
		}
	}

	helm := g.Call(st.AgentA, "POST /t/docs/api/v1/namespaces/prod/secrets", "{}", "Inturn-Wait: 0s", "User-Agent: Helm/3.19.0")
	if !regexp.MustCompile(`"message":"docs:1 is still pending.*"kind":"Status"`).MatchString(helm.Body) {
		t.Errorf("helm: got %d %s", helm.Status, helm.Body)
	}
}

func TestAnAWSClientsOwnSignatureStopsAtTheGateway(t *testing.T) {
	g := st.Start(t, "")
	got := g.Call("", "GET /t/docs/files/a", "", signedFor("s3"), "X-Amz-Date: 20270102T090000Z", "X-Amz-Content-Sha256: UNSIGNED-PAYLOAD", "Inturn-Wait: 5s")
	if got.Status != http.StatusOK {
		t.Fatalf("got %d %s", got.Status, got.Body)
	}
	if header := g.Target.Arrivals()[0].Header; header.Get("X-Amz-Date")+header.Get("X-Amz-Content-Sha256")+header.Get("Authorization") != "" {
		t.Errorf("the target got %v", header)
	}
}

func TestClientsAreToldNotToRetryAnUnknownCall(t *testing.T) {
	g := st.Start(t, "")
	g.Target.LoseAnswer(target.Any)
	got := g.Call(st.AgentA, "PUT /t/docs/notes/1", "{}")
	if got.Status != http.StatusBadGateway || got.Header.Get("Stripe-Should-Retry") != "false" || got.Header.Get("X-Should-Retry") != "false" {
		t.Errorf("got %d %v", got.Status, got.Header)
	}
	if got := g.Call("", "PUT /t/docs/notes/1", "{}", signedFor("s3")); got.Status != http.StatusFailedDependency {
		t.Errorf("an AWS client got %d %s", got.Status, got.Body)
	}
}
