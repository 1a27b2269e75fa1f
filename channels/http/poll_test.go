package http_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/inturn-gateway/inturn/channels"
	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/harness/channeltest"
	"github.com/inturn-gateway/inturn/harness/target"
	"github.com/inturn-gateway/inturn/lanes/api"
)

func deployment(t *testing.T, web *target.HTTP, get string) (*channeltest.Fixture, channels.Dispatch) {
	f := channeltest.New(t, "url: "+web.URL+"/v1, credential: {bearer: {vault: token}}, headers: {Api-Version: '2'}",
		`actions: {deploy: {target: t, match: "POST /services/{name}/deploys",`+
			` until: {get: "`+get+`", field: job.state, succeeded: [done, "true"], failed: [error]}},`+
			` admin: {target: t, match: /admin/, approval: deny}, purge: {target: t, match: DELETE /jobs/, approval: deny}}`)
	return f, f.Route(api.Request{Method: "POST", Path: "/services/a%20b/deploys"})
}

func TestPollPathStaysOnTheTarget(t *testing.T) {
	web := channeltest.StartHTTP(t)
	const location = "{header.Location}"
	for _, c := range []struct{ get, location, body, path, refusal string }{
		{get: location, location: "/v1/jobs/7?full=1#top", path: "/v1/jobs/7?full=1"},
		{get: location, location: "/v1?job=7", path: "/v1?job=7"},
		{get: location, location: web.URL + "/v1/jobs/7", path: "/v1/jobs/7"},
		{get: location + "/status", location: "deploys/7", path: "/v1/services/a%20b/deploys/7/status"},
		{get: "/services/{name}/jobs/{json.job.id}", body: `{"job":{"id":9007199254740993}}`, path: "/v1/services/a%20b/jobs/9007199254740993"},
		{get: "/jobs/{json.id}?id={json.id}", body: `{"id":"a/b?c&d"}`, path: "/v1/jobs/a%2Fb%3Fc&d?id=a%2Fb%3Fc%26d"},

		{get: location, refusal: "0 Location headers"},
		{get: location, location: "http://other.invalid/jobs/7", refusal: "not on the target's host"},
		{get: location, location: "//other.invalid/jobs/7", refusal: "not on the target's host"},
		{get: location, location: web.URL + "@other.invalid/", refusal: "not on the target's host"},
		{get: location, location: "http://127.0.0.1/jobs/7", refusal: "not on the target's host"},
		{get: location, location: strings.Replace(web.URL, "http", "https", 1), refusal: "not on the target's host"},
		{get: location, location: web.URL + "//other.invalid/", refusal: "not a plain path"},
		{get: location, location: "/jobs/7?key=" + channeltest.Token, refusal: "holds a secret"},
		{get: location, location: "/jobs/7", refusal: "not under the target's url"},
		{get: location, location: "/v10/jobs/7", refusal: "not under the target's url"},
		{get: location, location: "../../../jobs/7", refusal: "not under the target's url"},
		{get: location, location: "/v1/%2e%2e/jobs/7", refusal: "may drop or resolve"},
		{get: location, location: "/v1/admin/x", refusal: "action admin denies"},
		{get: location, location: "/v1/Admin;a/x", refusal: "action admin denies"},
		{get: location, location: "/v1/jobs/7?_method=DELETE", refusal: "_method"},
		{get: "/{json.id}", body: `{"id":"admin/x"}`, refusal: "action admin denies"},
		{get: "/jobs/{json.id}", body: `{"id":".."}`, refusal: "another path"},
		{get: "/jobs/{json.id}", body: `{"id":""}`, refusal: "is empty"},
		{get: "/jobs/{json.id}", body: `{"id":{}}`, refusal: "no string, number or boolean at id"},
		{get: "/jobs/{json.id}", body: `{"id":12`, refusal: "not JSON"},
	} {
		answer := target.Answer{Status: http.StatusAccepted, Header: http.Header{}, Body: []byte(c.body)}
		if c.location != "" {
			answer.Header.Set("Location", c.location)
		}
		web.Handle(func(target.Arrival) target.Answer { return answer })
		f, d := deployment(t, web, c.get)
		e := f.Attempt(d)
		if c.refusal != "" {
			channeltest.WantSent(t, e, events.Unknown, c.refusal)
		} else {
			channeltest.WantSent(t, e, "", "")
			channeltest.WantEqual(t, c.get, e.Poll.Path, c.path)
		}
		channeltest.WantEqual(t, "status", e.Result.Status, http.StatusAccepted)
	}
}

func TestPollPathKeepsTheSegmentsOfAParameter(t *testing.T) {
	f := channeltest.New(t, "url: "+channeltest.StartHTTP(t).URL,
		`actions: {put: {target: t, match: "PUT /files/{name...}", until: {get: "/scans/{name}", field: s, succeeded: [ok]}}}`)
	channeltest.WantEqual(t, "path", f.Attempt(f.Route(api.Request{Method: "PUT", Path: "/files/a/b%20c"})).Poll.Path, "/scans/a/b%20c")
}

func TestRefusedCallIsNotPolled(t *testing.T) {
	f, d := deployment(t, channeltest.Answering(t, target.Answer{Status: http.StatusConflict}), "/jobs")
	e := f.Attempt(d)
	channeltest.WantSent(t, e, events.Failed, "409")
	channeltest.WantEqual(t, "poll", e.Poll, nil)
}

func TestPoll(t *testing.T) {
	web := channeltest.StartHTTP(t)
	f, d := deployment(t, web, "/jobs")
	state := func(value string) []byte { return []byte(`{"job":{"state":` + value + `}}`) }
	for _, c := range []struct {
		answer         target.Answer
		outcome        events.Outcome
		status, detail string
	}{
		{target.Answer{Body: state(`"running"`)}, "", "running", ""},
		{target.Answer{Body: state(`"as ` + channeltest.Token + `"`)}, "", "as [redacted]", ""},
		{target.Answer{Body: state(`"done"`)}, events.Succeeded, "done", ""},
		{target.Answer{Body: state(`true`)}, events.Succeeded, "true", ""},
		{target.Answer{Body: state(`"error"`)}, events.Failed, "error", `job.state "error"`},
		{target.Answer{Body: state(`"error"`), Status: http.StatusBadGateway}, "", "", "502"},
		{target.Answer{Body: state(`null`)}, "", "", "job.state"},
		{target.Answer{Lose: true}, "", "", "no status"},
	} {
		web.Handle(func(target.Arrival) target.Answer { return c.answer })
		e := f.Poll(t.Context(), d, "/v1/jobs/7")
		channeltest.WantSent(t, e, c.outcome, c.detail)
		var want *events.Poll
		if c.status != "" {
			want = &events.Poll{Path: "/v1/jobs/7", Status: c.status}
		}
		channeltest.WantEqual(t, "poll", e.Poll, want)
	}
	got := web.Arrivals()[0]
	channeltest.WantEqual(t, "request", got.Method+" "+got.Path, "GET /v1/jobs/7")
	channeltest.WantEqual(t, "headers", got.Header, http.Header{"Api-Version": {"2"}, "Authorization": {"Bearer " + channeltest.Token}, "User-Agent": {"inturn"}})

	polls := len(web.Arrivals())
	channeltest.WantSent(t, f.Poll(t.Context(), d, "/v1/admin/7"), "", "action admin denies")
	channeltest.WantEqual(t, "polls", len(web.Arrivals()), polls)

	// The work was begun, so a target that has moved proves nothing about it.
	d.Call.Destination += "/old"
	channeltest.WantSent(t, f.Poll(t.Context(), d, "/v1/jobs/7"), "", "is now")
}
