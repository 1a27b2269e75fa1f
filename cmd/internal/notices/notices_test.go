package notices_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/google/go-cmp/cmp"
	webhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/inturn-gateway/inturn/harness/rig"
	"github.com/inturn-gateway/inturn/harness/rig/rigtest"
	"github.com/inturn-gateway/inturn/harness/target"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/client"
)

const signingSecret = "whsec_dGhpcyBzaWducyB0aGUgdGVzdCdzIHdlYmhvb2tz"

const configuration = `
targets:
  docs: {url: %q}
actions:
  write: {target: docs, match: POST /write, lane: release}
  hurry: {target: docs, match: POST /hurry, lane: hurry, expires: 10s}
notices:
  - {webhook: %q, secret: {env: SIGNING_SECRET}}
  - {slack: {env: SLACK_URL}, kinds: [card]}
`

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func recorder(t *testing.T) *target.HTTP {
	t.Helper()
	server, err := target.StartHTTP()
	check(t, err)
	t.Cleanup(server.Close)
	return server
}

func await(t *testing.T, receiver *target.HTTP, n int) []target.Arrival {
	t.Helper()
	check(t, rig.Await(t.Context(), fmt.Sprint(n, " notices"), func() (bool, error) { return len(receiver.Arrivals()) >= n, nil }))
	return receiver.Arrivals()
}

func TestReviewersHearOfCardsHeldLanesAndDeadlines(t *testing.T) {
	docs, hook, slack := recorder(t), recorder(t), recorder(t)
	gw := rigtest.Start(t, rig.Options{
		Config: fmt.Sprintf(configuration, docs.URL, hook.URL),
		Env:    []string{"SIGNING_SECRET=" + signingSecret, "SLACK_URL=" + slack.URL + "/services/hush"},
	})
	submit := func(request api.Request) {
		request.Target, request.Method = "docs", http.MethodPost
		_, err := gw.Client(rig.AgentA).Submit(t.Context(), &request, client.SubmitOptions{})
		check(t, err)
	}
	hook.LoseAnswer(target.Any)
	docs.LoseAnswer(target.Any)
	defer slack.Hold(target.Any)() // Slack never answers, and nothing else waits for it

	submit(api.Request{Path: "/write?key=hush", Body: "hush", Reason: "<!channel> & <https://other.example|here>\u202e\x1b[2K\n"})
	await(t, hook, 1)
	_, err := gw.Client(rig.Reviewer).Approve(t.Context(), "release:1", api.Decision{})
	check(t, err)
	await(t, hook, 3)
	submit(api.Request{Path: "/hurry"})

	verifier, err := webhooks.NewWebhook(signingSecret)
	check(t, err)
	var told []string
	arrivals := await(t, hook, 5)
	for _, arrival := range arrivals {
		check(t, verifier.Verify(arrival.Body, arrival.Header))
		var event struct {
			Type string
			Data struct{ URL, Call string }
		}
		check(t, json.Unmarshal(arrival.Body, &event, json.MatchCaseInsensitiveNames(true)))
		told = append(told, event.Type+" "+strings.TrimPrefix(event.Data.URL, gw.URL)+" "+event.Data.Call)
		if strings.Contains(string(arrival.Body), "hush") {
			t.Errorf("a notice holds the query or the body: %s", arrival.Body)
		}
	}
	if diff := cmp.Diff([]string{
		"inturn.card /#/tickets/release:1 POST /write", "inturn.card /#/tickets/release:1 POST /write",
		"inturn.held /#/tickets/release:1 POST /write",
		"inturn.card /#/tickets/hurry:1 POST /hurry", "inturn.expiring /#/tickets/hurry:1 POST /hurry",
	}, told); diff != "" {
		t.Error(diff)
	}
	id := func(i int) string { return arrivals[i].Header.Get(webhooks.HeaderWebhookID) }
	if id(0) != id(1) || id(1) == id(2) || id(3) == id(4) {
		t.Errorf("only the second attempt should share an id: %s %s %s %s %s", id(0), id(1), id(2), id(3), id(4))
	}

	headline := "<" + gw.URL + "/#/tickets/release:1|release:1> from `agent-a` to `docs` needs a decision."
	if diff := cmp.Diff(`{"text":"`+headline+`","blocks":[`+
		`{"type":"section","text":{"type":"mrkdwn","text":"`+headline+`","verbatim":true}},`+
		`{"type":"section","text":{"type":"plain_text","text":"Agent's call: POST /write","emoji":false}},`+
		`{"type":"section","text":{"type":"plain_text","text":"Agent's reason: `+
		`&lt;!channel&gt; &amp; &lt;https://other.example|here&gt;\\u202e\\x1b[2K\\n","emoji":false}}],"unfurl_links":false}`,
		string(await(t, slack, 1)[0].Body)); diff != "" {
		t.Error(diff)
	}
}
