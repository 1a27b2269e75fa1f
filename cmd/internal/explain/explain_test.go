package explain

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/config"
	"github.com/inturn-gateway/inturn/lanes/routing"
)

func TestExplanations(t *testing.T) {
	cfg, err := config.Parse("inturn.yaml", []byte(`
targets:
  docs: {url: "https://docs.example", credential: {bearer: {env: NOT_SET_ANYWHERE}}}
actions:
  edit: {target: docs, match: "PUT /documents/{id}", lane: "document-{id}", idempotency_header: Once}
  search: {target: docs, match: POST /graphql, read: true, approval: allow}
  admin: {target: docs, match: /admin/, approval: deny}
`))
	if err != nil {
		t.Fatal(err)
	}
	for _, tc := range []struct{ method, path, want string }{
		{"PUT", "/documents/A\u202e", `action       edit
lane         document-a
approval     ask
why          It matches PUT /documents/{id} of action edit, so it takes its turn in lane document-a. It needs approval.
params       id="A\u202e"
sends        PUT /documents/A%E2%80%AE
to           https://docs.example
timeout      30s
lost answer  up to 3 attempts with one Once, then unknown
`},
		{"POST", "/graphql", `action       search
lane         _read-docs
approval     allow
why          It matches POST /graphql of action search and is a read, so it waits in no lane. It needs no approval.
sends        POST /graphql
to           https://docs.example
timeout      30s
warning      "POST /graphql" also matches mutations, which would pass unreviewed and unordered; add graphql: query
`},
		{"GET", "/admin/users", `action       admin
approval     deny
why          the action admin denies /admin/; do not repeat the call
`},
	} {
		e, err := Request(cfg, &api.Request{Target: "docs", Method: tc.method, Path: tc.path}, routing.Origin{})
		if diff := cmp.Diff(tc.want, e.String()); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", tc.path, err, diff)
		}
	}
}
