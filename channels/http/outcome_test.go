package http_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/harness/channeltest"
	"github.com/inturn-gateway/inturn/harness/target"
	"github.com/inturn-gateway/inturn/lanes/api"
)

func TestTargetThatAsksToWait(t *testing.T) {
	type verdict struct {
		Outcome events.Outcome
		Refused bool
		Wait    time.Duration
	}
	write, read := api.Request{Method: "POST", Path: "/x"}, api.Request{Method: "GET", Path: "/x"}
	for name, c := range map[string]struct {
		request    api.Request
		status     int
		retryAfter string
		want       verdict
	}{
		"429":                   {write, 429, "", verdict{events.Failed, true, 0}},
		"429 with seconds":      {write, 429, "7", verdict{events.Failed, true, 7 * time.Second}},
		"429 with a date":       {write, 429, "Mon, 01 Jan 2001 00:01:30 GMT", verdict{events.Failed, true, 90 * time.Second}},
		"429 with a past date":  {write, 429, "Sun, 31 Dec 2000 00:00:00 GMT", verdict{events.Failed, true, 0}},
		"429 with nonsense":     {write, 429, "-1", verdict{events.Failed, true, 0}},
		"429 for ever":          {write, 429, "99999999999999999999", verdict{events.Failed, true, 1e9 * time.Second}},
		"503 to a write":        {write, 503, "7", verdict{events.Unknown, false, 7 * time.Second}},
		"503 to a read":         {read, 503, "0", verdict{events.Failed, true, 0}},
		"bare 503 to a read":    {read, 503, "", verdict{events.Unknown, false, 0}},
		"503 to a claimed read": {api.Request{Method: "POST", Path: "/x", Read: true}, 503, "0", verdict{events.Unknown, false, 0}},
	} {
		header := http.Header{"Retry-After": {c.retryAfter}, "Date": {"Mon, 01 Jan 2001 00:00:00 GMT"}}
		f := channeltest.New(t, "url: "+channeltest.Answering(t, target.Answer{Status: c.status, Header: header}).URL)
		e := f.Attempt(f.Route(c.request))
		channeltest.WantEqual(t, name, verdict{e.Outcome, e.Refused, e.RetryAfter}, c.want)
	}
}

func TestErrorInsideA200(t *testing.T) {
	web := channeltest.StartHTTP(t)
	f := channeltest.New(t, "url: "+web.URL)
	const declaration = `<?xml version="1.0" encoding="UTF-8"?>` + "\n   \n"
	for body, want := range map[string]events.Outcome{
		declaration + `<Error><Code>InternalError</Code></Error>`: events.Unknown,
		`  <Error xmlns="x"><Code>SlowDown</Code></Error>`:        events.Unknown,
		declaration: events.Unknown,
		declaration + `<DeleteResult><Deleted/><Error><Key>a</Key></Error></DeleteResult>`: events.Unknown,
		declaration + `<DeleteResult><Deleted><Key>Error</Key></Deleted></DeleteResult>`:   events.Succeeded,
		declaration + `<CopyObjectResult><ETag>1</ETag></CopyObjectResult>`:                events.Succeeded,
		`<Settings><Error>log</Error></Settings>`:                                          events.Succeeded,
		`<!doctype html><p>saved`: events.Succeeded,
		`{"text":"<Error>"}`:      events.Succeeded,
	} {
		web.Handle(func(target.Arrival) target.Answer { return target.Answer{Body: []byte(body)} })
		channeltest.WantEqual(t, body, f.Attempt(f.Write()).Outcome, want)
		channeltest.WantEqual(t, "a read of "+body, f.Attempt(f.Route(api.Request{Method: "GET", Path: "/x"})).Outcome, events.Succeeded)
	}
}

func TestMutationFailsOnlyIfItsDocumentWasRefused(t *testing.T) {
	web := channeltest.StartHTTP(t)
	f := channeltest.New(t, "url: "+web.URL, "actions: {m: {target: t, match: POST /graphql, graphql: mutation}}")
	outcome := func(status int, body string) events.Outcome {
		web.Handle(func(target.Arrival) target.Answer { return target.Answer{Status: status, Body: []byte(body)} })
		return f.Attempt(f.Route(api.Request{Method: "POST", Path: "/graphql", JSON: []byte(`{"query":"mutation { a }"}`)})).Outcome
	}
	for listed, want := range map[string]events.Outcome{
		`{"message":"Parse error on \"}\" (RCURLY) at [1, 9]"}`:                                     events.Failed,
		`{"message":"Syntax Error: Expected Name, found <EOF>."}`:                                   events.Failed,
		`{"message":"Variable $input of type AddInput! was provided invalid value"}`:                events.Failed,
		`{"message":"x","path":["mutation","a"],"extensions":{"code":"undefinedField"}}`:            events.Failed,
		`{"message":"x","extensions":{"code":"GRAPHQL_VALIDATION_FAILED"}}`:                         events.Failed,
		`{"message":"x","extensions":{"classification":"InvalidSyntax"}}`:                           events.Failed,
		`{"message":"Something went wrong while executing your query."}`:                            events.Unknown,
		`{"message":"timeout","locations":[{"line":1,"column":1}],"extensions":{"code":[504]}}`:     events.Unknown,
		`{"message":"syntax error at or near \"x\"","extensions":{"code":"INTERNAL_SERVER_ERROR"}}`: events.Unknown,
		`{"message":"Unknown type \"A\"."},{"message":"internal error"}`:                            events.Unknown,
	} {
		channeltest.WantEqual(t, listed, outcome(200, `{"errors":[`+listed+`]}`), want)
	}
	channeltest.WantEqual(t, "a 400", outcome(400, `{"errors":[{"message":"no"}]}`), events.Failed)
	channeltest.WantEqual(t, "a 400 with data", outcome(400, `{"data":{"a":1},"errors":[{"message":"no"}]}`), events.Unknown)
}

func TestRedactedResultSaysSoAndLosesItsValidators(t *testing.T) {
	web := channeltest.StartHTTP(t)
	f := channeltest.New(t, "url: "+web.URL+", credential: {bearer: {vault: token}}")
	validators := []string{
		"Etag", "Last-Modified", "Digest", "Content-Digest", "Repr-Digest", "Content-Md5",
		"X-Amz-Checksum-Crc32", "X-Goog-Hash", "Docker-Content-Digest", "X-Gitlab-Content-Sha256",
	}
	for _, c := range []struct {
		body, link string
		redacted   bool
	}{{"plain [redacted]", "<a>", false}, {channeltest.Token, "<a>", true}, {"plain", channeltest.Token, true}} {
		header := http.Header{"Link": {c.link}}
		for _, name := range validators {
			header.Set(name, "v")
		}
		web.Handle(func(target.Arrival) target.Answer { return target.Answer{Header: header, Body: []byte(c.body)} })
		result := f.Attempt(f.Write()).Result
		channeltest.WantEqual(t, "redacted", result.Redacted, c.redacted)
		channeltest.WantEqual(t, "has Link", result.Headers["Link"] != "", true)
		for _, name := range validators {
			channeltest.WantEqual(t, "has "+name, result.Headers[name] != "", !c.redacted)
		}
	}
}
