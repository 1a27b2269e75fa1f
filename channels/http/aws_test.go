package http_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	sigv4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/harness/channeltest"
	"github.com/inturn-gateway/inturn/lanes/api"
)

func awsFixture(t *testing.T, url, service string) *channeltest.Fixture {
	f := channeltest.New(t, "url: "+url+", allow_encoded_slash: true, credential: {aws: {region: us-east-1, service: "+service+
		", access_key_id: {vault: id}, secret_access_key: {vault: token}}}")
	f.Vault.Store("id", "AKIDEXAMPLE")
	return f
}

// S3 verifies a signature over the key as it would escape it, however the request spelt it.
func TestS3KeyIsSignedAsS3SpellsIt(t *testing.T) {
	web := channeltest.StartHTTP(t)
	f := awsFixture(t, web.URL, "s3")
	for path, canonical := range map[string]string{
		"/b/day=1/a.csv":     "/b/day%3D1/a.csv",
		"/b/a+b c":           "/b/a%2Bb%20c",
		"/b/x!$&'()*,;:@[]":  "/b/x%21%24%26%27%28%29%2A%2C%3B%3A%40%5B%5D",
		"/b/%7e%c3%a9é%25-_": "/b/~%C3%A9%C3%A9%25-_",
		"/b/a%2fb/":          "/b/a/b/",
		"/b?prefix=a;b":      "/b?prefix=a%3Bb",
	} {
		channeltest.WantSent(t, f.Attempt(f.Route(api.Request{Method: "DELETE", Path: path})), events.Succeeded, "")
		arrivals := web.Arrivals()
		got := arrivals[len(arrivals)-1]
		channeltest.WantEqual(t, "the key", channeltest.Must(url.PathUnescape(got.Path)), channeltest.Must(url.PathUnescape(path)))

		again := &http.Request{Method: http.MethodDelete, URL: channeltest.Must(url.Parse(web.URL + canonical)), Header: got.Header.Clone()}
		signer := sigv4.NewSigner(func(o *sigv4.SignerOptions) { o.DisableURIPathEscaping = true })
		channeltest.Check(signer.SignHTTP(t.Context(), aws.Credentials{AccessKeyID: "AKIDEXAMPLE", SecretAccessKey: channeltest.Token}, again,
			got.Header.Get("X-Amz-Content-Sha256"), "s3", "us-east-1", channeltest.Must(time.Parse("20060102T150405Z", got.Header.Get("X-Amz-Date")))))
		channeltest.WantEqual(t, path, got.Header.Get("Authorization"), again.Header.Get("Authorization"))
	}
}

func TestEveryAWSServiceIsSentTheHashOfTheBody(t *testing.T) {
	web := channeltest.StartHTTP(t)
	f := awsFixture(t, web.URL, "es")
	f.Attempt(f.Route(api.Request{Method: "GET", Path: "/a=1"}))
	got := web.Arrivals()[0]
	channeltest.WantEqual(t, "path", got.Path, "/a=1")
	channeltest.WantEqual(t, "has the hash of no bytes", strings.HasPrefix(got.Header.Get("X-Amz-Content-Sha256"), "e3b0c442"), true)
}

func TestEmptyPathIsTheTargetsURL(t *testing.T) {
	web := channeltest.StartHTTP(t)
	f := channeltest.New(t, "url: "+web.URL+"/api/graphql")
	channeltest.WantSent(t, f.Attempt(f.Route(api.Request{Method: "POST", Path: "?a=1"})), events.Succeeded, "")
	channeltest.WantEqual(t, "path", web.Arrivals()[0].Path, "/api/graphql?a=1")
}
