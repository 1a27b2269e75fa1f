package doctor

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestAQuorumThatCannotBeMetIsFound(t *testing.T) {
	c := newClinic(t)
	const team = `
reviewers:
  ann: {token: {sha256: "%064d"}, roles: [review, admin]}
  bob: {token: {sha256: "%064d"}%s}
groups: {payments: {members: [ann, bob]}}
targets: {web: {url: %q}}
actions: {refund: {target: web, match: "POST /refunds/{id}", lane: "customer-{id}", reviewers: "group:payments", quorum: 2}}
`
	for _, test := range []struct {
		bob, mark string
		warns     bool
	}{
		{`, lanes: "customer-eu-*"`, "", false},
		{`, lanes: "document-*"`, "", true},
		{`, expires: 2020-01-01`, "", true},
		{"", "token", true},
		{"", "replaced", false},
	} {
		c.write("inturn.yaml", fmt.Sprintf(team, 1, 2, test.bob, c.web.URL))
		c.write("inturn.mark", fmt.Sprintf("%200s\n%s %064d", "", test.mark, 2))
		findings := Examine(t.Context(), "inturn.yaml").Findings
		if slices.ContainsFunc(findings, func(f Finding) bool { return strings.Contains(f.Detail, "refund cannot be met: it needs 2, and 1 can") }) != test.warns {
			t.Errorf("%+v: %+v", test, findings)
		}
	}
}
