package proxy_test

import (
	"net/http"
	"testing"

	"github.com/inturn-gateway/inturn/channels/http/git"
	st "github.com/inturn-gateway/inturn/cmd/internal/server/servertest"
	"github.com/inturn-gateway/inturn/harness/target"
	"github.com/inturn-gateway/inturn/lanes"
)

func TestAnAWSUploadLosesItsChunksAndKeepsItsChecksum(t *testing.T) {
	g := st.New(t, "")
	editConfig(t, g, "docs: {url:", "docs: {allow_headers: [X-Amz-Checksum-Crc32], url:")
	if err := g.Start(); err != nil {
		t.Fatal(err)
	}
	put := func(body string) st.Answer {
		return g.Call("", "PUT /t/docs/notes/1", body, "Authorization: AWS4-HMAC-SHA256 Credential="+st.Token(st.AgentA)+"/20260101/us-east-1/s3/aws4_request, Signature=0",
			"X-Amz-Content-Sha256: STREAMING-UNSIGNED-PAYLOAD-TRAILER", "Content-Encoding: aws-chunked",
			"X-Amz-Decoded-Content-Length: 5", "X-Amz-Trailer: x-amz-checksum-crc32")
	}
	for _, body := range []string{"", "3\r\nhel\r\n", "3\r\nhel\r\n0\r\n\r\n", "9\r\nhello", "5\r\nhello!\r\n0\r\n\r\n"} {
		if got := put(body); got.Status != 400 {
			t.Errorf("%q got %d", body, got.Status)
		}
	}
	if got := put("3\r\nhel\r\n2;chunk-signature=0\r\nlo\r\n0\r\nx-amz-checksum-crc32:NhCmhg==\r\n\r\n"); got.Status != 200 {
		t.Fatalf("got %d %s", got.Status, got.Body)
	}
	if a := g.Target.Arrivals()[0]; string(a.Body) != "hello" || a.Header.Get("X-Amz-Checksum-Crc32") != "NhCmhg==" || a.Header.Get("Content-Encoding") != "" {
		t.Errorf("the target got %q with %v", a.Body, a.Header)
	}
}

func TestAPushEndsAsTheServerReports(t *testing.T) {
	g := st.Start(t, "")
	for _, c := range []struct {
		report string
		state  lanes.State
		status int
	}{
		{"000eunpack ok\n0009ok a\n0000", lanes.Succeeded, 200},
		{"000eunpack ok\n000cng a no\n0000", lanes.Failed, 200},
		{"000eunpack ok\n", lanes.Unknown, 502},
	} {
		g.Target.Handle(func(target.Arrival) target.Answer {
			return target.Answer{Header: http.Header{"Content-Type": {git.ReportType}}, Body: []byte(c.report)}
		})
		if got := g.Call(st.AgentA, "PUT /t/docs/notes/1", "push"); got.Status != c.status || got.Header.Get("Inturn-State") != string(c.state) {
			t.Errorf("%q got %d %v", c.report, got.Status, got.Header)
		}
	}
}
