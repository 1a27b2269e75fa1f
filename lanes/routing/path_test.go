package routing_test

import (
	"strings"
	"testing"
)

func TestAddressOfACall(t *testing.T) {
	c := mustParse(t, `
targets:
  endpoint: {url: "http://127.0.0.1:1/api/graphql"}
  folder:   {url: "http://127.0.0.1:1/v2/"}
  host:     {url: "http://127.0.0.1:1"}
  rabbit:   {url: "http://127.0.0.1:1", allow_encoded_slash: true}
actions:
  root:  {target: endpoint, match: "POST /{$}"}
  vhost: {target: rabbit, match: "PUT /api/queues/{vhost}"}
  queue: {target: rabbit, match: "PUT /api/queues/{vhost}/{name}"}
  users: {target: rabbit, match: "/api/users/", approval: deny}
`)
	for text, want := range map[string]string{
		"endpoint POST ":                  "root /api/graphql",
		"endpoint POST ?a=1":              "root /api/graphql?a=1",
		`{"action":"root"}`:               "root /api/graphql",
		"endpoint POST /":                 "root /api/graphql/",
		"folder GET ":                     " /v2/",
		"folder GET /x":                   " /v2/x",
		"host GET ?a=1":                   " /?a=1",
		"rabbit PUT /api/queues/%2F/jobs": "queue /api/queues/%2F/jobs",
		"rabbit PUT /api/queues/%2fa%2F":  "vhost /api/queues/%2fa%2F",
		`{"action":"queue","params":{"vhost":"/","name":"jobs"}}`: "queue /api/queues/%2F/jobs",
		"rabbit GET /api/%2F/users/a":                             "action users",
		"rabbit GET /%2Fapi/users%2F":                             "action users",
		"rabbit GET /api/%2F../users":                             "may drop or resolve",
		"rabbit GET /api//queues":                                 "may drop or resolve",
		"host GET /api/queues/%2F/jobs":                           "escaped slash",
	} {
		plan, err := c.Route(request(t, text))
		got := plan.Policy.Action + " " + strings.TrimPrefix(plan.Call.Destination, "http://127.0.0.1:1") + plan.Call.Path
		if err == nil && got != want || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %q, %v; want %q", text, got, err, want)
		}
	}
}
