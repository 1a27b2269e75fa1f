package gateway_test

import (
	"context"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/gateway"
)

// withPayments adds a group of the given members, who are among ann, bob and cat.
func withPayments(members string) string {
	var reviewers string
	for _, name := range []string{"ann", "bob", "cat"} {
		reviewers += fmt.Sprintf("\n  %s: {token: {sha256: %q}}", name, hashOf(name))
	}
	config := strings.Replace(baseConfig, "}}\ntargets:", "}, roles: [review, admin]}"+reviewers+"\ntargets:", 1)
	return config + `
  refund: {target: docs, match: "POST /refund/{id}/{what}", lane: "customer-{id}", reviewers: "group:payments", quorum: 2}
  credit: {target: docs, match: "POST /credit/{id}/{what}", lane: "customer-{id}", reviewers: "group:payments", approval: session}
  big: {target: docs, match: POST /big, lane: customer-big, reviewers: "group:payments", conditions: [{when: "true", reviewers: [bob, lead]}]}
groups:
  payments: {members: [` + members + `], lanes: ["customer-*"]}
`
}

func (w *world) as(token string) gateway.Caller { return ok(w.Authenticate(token)) }

// It finds the methods by reflection, so a view that is added later is tried too.
func TestNoMethodOfTheGatewayShowsWhatItsCallerMayNotSee(t *testing.T) {
	inWorld(t, withPayments("ann, bob"), func(w *world) {
		w.a.Session = "job"
		for _, path := range []string{"/credit/acme/s3cr3t", "/refund/acme/s3cr3t"} {
			request := post(path)
			request.Body, request.Reason = "s3cr3t", "s3cr3t"
			ok(w.Approve(w.Context(), w.as("ann"), ok(w.submit(w.a, request)).Ref, api.Decision{Reason: "s3cr3t"}))
		}
		w.check(w.Pause(w.Context(), w.as("ann"), "customer-acme", api.Reasoned{}))
		session := ok(w.Ticket(w.Context(), w.a, "customer-acme:1", 0)).Session.ID
		outsider := ok(w.CreateToken(w.Context(), w.lead, api.NewToken{Name: "out", Role: events.Reviewer, Roles: events.ReviewerRoles(), Lanes: []string{"doc-*"}}))

		for _, c := range []struct {
			token             string
			content, seesLane bool
		}{{"siem", true, true}, {outsider.Token, false, false}, {"agent-b", false, false}, {"cat", false, true}} {
			who := w.Observer()
			if c.token != "siem" {
				who = w.as(c.token)
			}
			content, lane := w.methodsThatShow(who, "", "customer-acme", "customer-acme:1", "customer-acme:2", session)
			if len(content) > 0 != c.content || len(lane) > 0 != c.seesLane {
				w.Errorf("%s sees the content in %v, and the lane in %v", who.Name, content, lane)
			}
		}
	})
}

// methodsThatShow returns the methods that, given one of the texts, show the tickets' content, and their lane.
func (w *world) methodsThatShow(who gateway.Caller, texts ...string) (content, lane []string) {
	for _, text := range texts {
		for method, answer := range w.callEveryMethod(who, text) {
			if strings.Contains(answer, "s3cr3t") {
				content = append(content, method)
			}
			if strings.Contains(answer, "customer-acme") {
				lane = append(lane, method)
			}
		}
	}
	return content, lane
}

// callEveryMethod gives text for each string, and the zero value for all else. It returns what each method answers, without errors.
func (w *world) callEveryMethod(who gateway.Caller, text string) map[string]string {
	ctx, cancel := context.WithCancel(w.Context())
	defer cancel()
	answers := map[string]string{}
	for method, call := range reflect.ValueOf(w.Gateway).Methods() {
		if !slices.Contains(slices.Collect(call.Type().Ins()), reflect.TypeFor[gateway.Caller]()) || call.Type().IsVariadic() {
			continue
		}
		var args []reflect.Value
		for in := range call.Type().Ins() {
			arg := reflect.New(in).Elem()
			for _, value := range []any{ctx, who, text, io.Discard, &api.Request{}, &api.Ticket{}} {
				if reflect.TypeOf(value).AssignableTo(in) {
					arg.Set(reflect.ValueOf(value))
				}
			}
			args = append(args, arg)
		}
		for _, result := range call.Call(args) {
			if result.Type() != reflect.TypeFor[error]() && result.Kind() != reflect.Func {
				answers[method.Name] += string(ok(json.Marshal(result.Interface())))
			}
		}
	}
	return answers
}

func TestLeavingAGroupEndsItsVotesGrantsAndFeeds(t *testing.T) {
	inWorld(t, withPayments("ann, bob"), func(w *world) {
		ann, ctx := w.as("ann"), w.Context()
		w.a.Session = "job"
		voted, untouched := ok(w.submit(w.a, post("/refund/1/x"))), ok(w.submit(w.a, post("/refund/2/x")))
		ok(w.Approve(ctx, ann, voted.Ref, api.Decision{}))
		ok(w.Approve(ctx, ann, ok(w.submit(w.a, post("/credit/3/x"))).Ref, api.Decision{}))
		if covered := ok(w.submit(w.a, post("/credit/3/x"))); covered.State != lanes.Approved || untouched.QuorumUnreachable {
			w.Fatalf("before the change: %+v and %+v", covered, untouched)
		}
		feed := ok(w.Watch(ctx, ann))

		w.check(w.Reload(ctx, w.parse(withPayments("bob"))))
		for change := range feed { // it has to end
			w.Log(change.Lane.Lane)
		}
		if got := w.ticket(voted.Ref).State; got != lanes.Cancelled {
			w.Errorf("the ticket with her vote is %s", got)
		}
		if got := ok(w.submit(w.a, post("/credit/3/x"))).State; got != lanes.Pending {
			w.Errorf("a call under her grant is %s", got)
		}
		if got := status(w.Approve(ctx, ann, untouched.Ref, api.Decision{})); got != 403 {
			w.Errorf("her approval got %d", got)
		}
		if card := ok(w.Ticket(ctx, w.as("bob"), untouched.Ref, 0)); !card.QuorumUnreachable || !strings.Contains(card.Note, "needs 2, and 1 can") {
			w.Errorf("with one member left, the card says %q", card.Note)
		}
	})
}

func TestAConditionNamesAGroup(t *testing.T) {
	config := strings.Replace(withPayments("ann, bob"), `conditions: [`, `conditions: [{when: "true", reviewers: "group:payments"}, `, 1)
	inWorld(t, config, func(w *world) {
		ref := ok(w.submit(w.a, post("/big"))).Ref
		for _, name := range []string{"ann", "lead", "bob"} { // only bob is in both lists
			if got := status(w.Approve(w.Context(), w.as(name), ref, api.Decision{})); (got == 200) != (name == "bob") {
				w.Errorf("%s got %d", name, got)
			}
		}
	})
}

func TestALimitedAdminsTokensKeepTheLimit(t *testing.T) {
	inWorld(t, withPayments("lead"), func(w *world) {
		if made := ok(w.CreateToken(w.Context(), w.lead, api.NewToken{Name: "x", Role: events.Reviewer})); fmt.Sprint(made.Lanes) != "[customer-*]" {
			w.Errorf("the token has the lanes %v", made.Lanes)
		}
		for pattern, want := range map[string]int{"*": 400, "c*": 400, "Customer-1": 400, "customer-eu-*": 200} {
			if got := status(w.CreateToken(w.Context(), w.lead, api.NewToken{Name: "y" + fmt.Sprint(want), Role: events.Reviewer, Lanes: []string{pattern}})); got != want {
				w.Errorf("%s: got %d, want %d", pattern, got, want)
			}
		}
	})
}

func (w *world) wantTokens(when string, want map[string]int) {
	w.Helper()
	for token, code := range want {
		if got := status(w.Authenticate(token)); got != code {
			w.Errorf("%s, the token %.12s gets %d, want %d", when, token, got, code)
		}
	}
}

func TestRotationOverlapsAndCancelsNothing(t *testing.T) {
	inWorld(t, withPayments("ann, bob"), func(w *world) {
		ctx, overlap := w.Context(), api.Rotation{Overlap: events.Duration(10 * time.Minute)}
		waiting := ok(w.submit(w.a, post("/refund/1/x")))
		ok(w.Approve(ctx, w.as("ann"), waiting.Ref, api.Decision{}))
		child := ok(w.CreateToken(ctx, w.lead, api.NewToken{Name: "child", Role: events.Agent})).Token

		for who, name := range map[string]string{"lead": "ann", "ann": "agent-a"} {
			if got := status(w.RotateToken(ctx, w.as(who), name, overlap)); got != 403 {
				w.Errorf("%s rotates %s: %d", who, name, got)
			}
		}
		agent, ann := ok(w.RotateToken(ctx, w.lead, "agent-a", overlap)).Token, ok(w.RotateToken(ctx, w.as("ann"), "ann", overlap)).Token
		lead := ok(w.RotateToken(ctx, w.lead, "lead", overlap)).Token
		if got := status(w.RotateToken(ctx, w.as("ann"), "ann", overlap)); got != 403 {
			w.Errorf("an old secret rotates again: %d", got)
		}
		w.crash(false)
		w.start()
		w.wantTokens("in the overlap", map[string]int{"agent-a": 200, agent: 200, "ann": 200, ann: 200})

		w.jump(10 * time.Minute)
		w.wantTokens("after it", map[string]int{"agent-a": 401, agent: 200, "ann": 401, ann: 200, child: 200})
		if got := status(w.Status(ctx, w.a)); got != 401 {
			w.Errorf("a connection that was made with the old secret gets %d", got)
		}
		w.check(w.Reload(ctx, w.parse(strings.Replace(withPayments("ann, bob"), events.HashToken("lead"), events.HashToken(lead), 1))))
		w.wantTokens("with the new hash in the file", map[string]int{"lead": 401, lead: 200, child: 200})
		if got := ok(w.Ticket(ctx, w.as(agent), waiting.Ref, 0)); got.State != lanes.Pending || len(got.EndorsedBy) != 1 {
			w.Errorf("the ticket is %s, endorsed by %v", got.State, got.EndorsedBy)
		}
		w.check(w.RevokeToken(ctx, w.as(lead), "agent-a"))
		w.wantTokens("once revoked", map[string]int{"agent-a": 401, agent: 401})
	})
}

func TestARestoreDoesNotBringBackARotatedSecret(t *testing.T) {
	inWorld(t, baseConfig, func(w *world) {
		kept := ok(w.RotateToken(w.Context(), w.lead, "agent-a", api.Rotation{})).Token
		w.check(w.Close())
		backup := &memoryLog{lanes: map[string][]events.Record{events.ControlLane: slices.Clone(w.log.lanes[events.ControlLane])}, note: w.log.note, signer: w.log.signer}
		w.start()
		lost := ok(w.RotateToken(w.Context(), w.lead, "agent-b", api.Rotation{})).Token
		w.crash(false)
		w.log, w.options.Store = backup, backup
		w.start()
		w.wantTokens("after the restore", map[string]int{"agent-a": 401, kept: 200, "agent-b": 401, lost: 401})
	})
}

func TestTokensExpireAndShowTheirLastUse(t *testing.T) {
	inWorld(t, baseConfig, func(w *world) {
		ctx, began := w.Context(), w.now()
		temp := ok(w.CreateToken(ctx, w.lead, api.NewToken{
			Name: "temp", Role: events.Reviewer, Roles: []events.ReviewerRole{events.Admin}, ExpiresIn: events.Duration(time.Hour),
		})).Token
		child := ok(w.CreateToken(ctx, w.as(temp), api.NewToken{Name: "child", Role: events.Agent})).Token
		temp = ok(w.RotateToken(ctx, w.as(temp), "temp", api.Rotation{ExpiresIn: events.Duration(48 * time.Hour)})).Token
		w.jump(time.Hour)
		w.wantTokens("after an hour", map[string]int{temp: 401, child: 401})

		w.check(w.Close())
		w.start()
		used := map[string]time.Time{}
		for _, token := range ok(w.Tokens(ctx, w.lead)).Tokens {
			used[token.Name] = token.LastUsedAt
		}
		if !used["temp"].Equal(began) || !used["child"].IsZero() || !used["lead"].Equal(w.now()) {
			w.Errorf("after a restart the last uses are %v", used)
		}
		renewed := ok(w.RotateToken(ctx, w.lead, "temp", api.Rotation{Overlap: events.Duration(time.Hour), ExpiresIn: events.Duration(time.Hour)})).Token
		w.wantTokens("once renewed", map[string]int{temp: 401, renewed: 200})
	})
}
