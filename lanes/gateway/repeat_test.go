package gateway_test

import (
	"context"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/gateway"
)

// The options with which the front ends submit.
var (
	asTool      = gateway.SubmitOptions{JoinRepeat: true, WhileConnected: true}                       // /t/
	asScript    = gateway.SubmitOptions{JoinRepeat: true, Wait: 5 * time.Second}                      // /t/ with Inturn-Wait
	asModel     = gateway.SubmitOptions{JoinRepeat: true, Wait: 2 * time.Second, UnlessPending: true} // MCP
	asImpatient = gateway.SubmitOptions{JoinRepeat: true}
)

// request is a submission that runs beside the test.
type request struct {
	cancel   context.CancelFunc
	delivery *gateway.Delivery
	done     chan struct{}
	ticket   api.Ticket
	err      error
}

// begin returns once a submission has ended or waits for its ticket.
func (w *world) begin(who gateway.Caller, req *api.Request, o gateway.SubmitOptions) *request {
	r, g := &request{done: make(chan struct{})}, w.Gateway
	ctx, cancel := context.WithCancel(w.Context())
	ctx, r.delivery = gateway.WithDelivery(ctx)
	r.cancel = cancel
	go func() {
		defer close(r.done)
		r.ticket, r.err = g.Submit(ctx, who, req, o)
	}()
	w.pass(25 * time.Millisecond)
	return r
}

func (r *request) hangUp() {
	r.cancel()
	synctest.Wait()
}

// told waits for the answer, and puts it in a few words.
func (r *request) told() string {
	<-r.done
	synctest.Wait()
	told := fmt.Sprint(ok(r.ticket, r.err).Ticket, " ", r.ticket.State)
	if r.ticket.Joined {
		told += " joined"
	}
	if r.ticket.JoinedInDoubt {
		told += " in doubt"
	}
	return told
}

// write makes a new call that succeeds.
func (w *world) write(body string) *request {
	sent := len(w.targets.arrived("doc-1"))
	r := w.begin(w.a, keyed("", body), asTool)
	w.equal("the arrivals of "+body, len(w.targets.arrived("doc-1"))-sent, 1)
	w.finish(events.Succeeded)
	return r
}

func (w *world) resend(body string) string { return w.begin(w.a, keyed("", body), asImpatient).told() }

func TestAnsweredCallIsNeverJoined(t *testing.T) {
	inWorld(t, baseConfig, func(w *world) {
		for n := range 5 {
			w.equal("an increment", w.write("+1").told(), fmt.Sprint(n+1, " succeeded"))
		}
	})
}

func TestCallsThatWaitTogetherGetATicketEach(t *testing.T) {
	inWorld(t, baseConfig, func(w *world) {
		first, second := w.begin(w.a, keyed("", "+1"), asModel), w.begin(w.a, keyed("", "+1"), asTool)
		w.finish(events.Succeeded)
		w.finish(events.Succeeded)
		w.equal("the answers", []string{first.told(), second.told()}, []string{"1 succeeded", "2 succeeded"})
	})
}

func TestRetriesFindTheirOwnTickets(t *testing.T) {
	inWorld(t, baseConfig, func(w *world) {
		w.check(w.Pause(w.Context(), w.lead, "", api.Reasoned{}))
		w.equal("the first tries", []string{w.resend("A"), w.resend("B")}, []string{"1 approved", "2 approved"})
		w.equal("while they wait", []string{w.resend("A"), w.resend("B")}, []string{"1 approved joined", "2 approved joined"})
		w.check(w.Resume(w.Context(), w.lead, "", api.Reasoned{}))
		synctest.Wait()
		w.finish(events.Succeeded)
		w.finish(events.Succeeded)
		w.equal("once they are sent", []string{w.resend("A"), w.resend("B")}, []string{"1 succeeded joined", "2 succeeded joined"})
		w.equal("once they are answered", w.resend("B"), "3 dispatched")
	})
}

func TestLostAnswerIsOwedUntilSomethingSettlesIt(t *testing.T) {
	const joined, fresh = "1 succeeded joined", "2 dispatched"
	for name, c := range map[string]struct {
		meanwhile func(*world)
		want      string
	}{
		"nothing":                     {func(*world) {}, joined},
		"59 s":                        {func(w *world) { w.jump(59 * time.Second) }, joined},
		"a minute":                    {func(w *world) { w.jump(time.Minute) }, fresh},
		"a reviewer reads it":         {func(w *world) { w.ticket("doc-1:1") }, joined},
		"its agent reads it":          {func(w *world) { ok(w.Ticket(w.Context(), w.a, "doc-1:1", 0)) }, fresh},
		"its agent lists it":          {func(w *world) { ok(w.Tickets(w.Context(), w.a, "", api.Page{})) }, fresh},
		"another write":               {func(w *world) { w.write("off") }, "3 dispatched"},
		"another lost answer":         {func(w *world) { w.write("off").delivery.Failed() }, joined},
		"another agent":               {func(w *world) { w.begin(w.b, keyed("", "on"), asTool); w.finish(events.Succeeded) }, joined},
		"a restart":                   {func(w *world) { w.crash(false); w.start() }, joined + " in doubt"},
		"another write and a restart": {func(w *world) { w.write("off"); w.crash(true); w.start() }, "3 dispatched"},
		"a write that was given up, and a restart": {func(w *world) {
			w.check(w.Pause(w.Context(), w.lead, "", api.Reasoned{}))
			w.begin(w.a, keyed("", "off"), asTool).hangUp()
			w.pass(api.HangUpGrace + 5*time.Second)
			w.crash(true)
			w.start()
		}, joined + " in doubt"},
		"a restart and a reading": {func(w *world) { w.crash(true); w.start(); ok(w.Ticket(w.Context(), w.a, "doc-1:1", 0)) }, fresh},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, baseConfig, func(w *world) {
				w.write("on").delivery.Failed()
				c.meanwhile(w)
				w.equal("the retry", w.resend("on"), c.want)
			})
		})
	}
}

func TestRetryAfterARestartPrefersTheTicketThatIsSurelyUnanswered(t *testing.T) {
	inWorld(t, baseConfig, func(w *world) {
		w.write("+1")
		w.begin(w.a, keyed("", "+1"), asTool)
		w.crash(true)
		w.start()
		w.equal("the retry", w.resend("+1"), "2 unknown joined")
	})
}

func TestRetryAfterARestartDoesNotTakeTheSuccessOfAnEarlierCall(t *testing.T) {
	inWorld(t, baseConfig, func(w *world) {
		w.write("+1")
		w.check(w.Pause(w.Context(), w.lead, "", api.Reasoned{}))
		w.begin(w.a, keyed("", "+1"), asTool)
		w.crash(true)
		w.start()
		w.jump(time.Second)
		w.pass(api.HangUpGrace + 5*time.Second)
		w.equal("the retry, once its own ticket is cancelled", w.resend("+1"), "3 approved")
	})
}

func TestWhatChangesFromTryToTryMakesNoNewCall(t *testing.T) {
	header := func(name string) func(string) *api.Request {
		return func(try string) *api.Request {
			return &api.Request{Target: "docs", Method: "POST", Path: "/ask/1", Headers: map[string]string{name: try}}
		}
	}
	same := map[string]func(try string) *api.Request{
		"a signed query": func(try string) *api.Request { return post("/ask/1?a=1&X-Amz-Date=" + try + "&X-Amz-Signature=" + try) },
		"a boundary": func(try string) *api.Request {
			req := header("Content-Type")("multipart/form-data; boundary=" + try)
			req.Body = "--" + try + "\r\nContent-Disposition: form-data; name=a\r\n\r\nA\r\n--" + try + "--\r\n"
			return req
		},
	}
	for _, name := range []string{
		"x-request-id", "Request-Id", "X-Correlation-ID", "Traceparent", "X-B3-SpanId", "X-Amzn-Trace-Id", "Sentry-Trace", "Date",
		"X-Amz-Date", "Amz-Sdk-Request", "X-Stainless-Retry-Count", "X-Ms-Client-Request-Id", "X-Goog-Api-Client", "Retry-Attempt", "DPoP",
	} {
		same[name] = header(name)
	}
	differ := map[string]func(try string) *api.Request{
		"a date in the query": func(try string) *api.Request { return post("/ask/1?date=" + try) },
		"a part": func(try string) *api.Request {
			req := same["a boundary"]("edge")
			req.Body += try
			return req
		},
	}
	for _, name := range []string{"If-Match", "Content-Type", "X-Amz-Meta-Request-Id", "PayPal-Request-Id", "X-Amz-Object-Lock-Retain-Until-Date"} {
		differ[name] = header(name)
	}
	inWorld(t, baseConfig, func(w *world) {
		retryJoins := func(build func(string) *api.Request, key string) bool {
			first, retry := build("one"), build("two")
			first.Key, retry.Key = key, key
			ref := ok(w.Submit(w.Context(), w.a, first, asImpatient)).Ref
			again, _ := w.Submit(w.Context(), w.a, retry, asImpatient) // another call under the key is refused
			ok(w.CancelRange(w.Context(), w.lead, "doc-1", api.Range{From: 1, To: 1000}))
			ok(w.Tickets(w.Context(), w.a, "", api.Page{}))
			return again.Ref == ref
		}
		for want, cases := range map[bool]map[string]func(string) *api.Request{true: same, false: differ} {
			for name, build := range cases {
				w.equal(name+" without a key and with one", []bool{retryJoins(build, ""), retryJoins(build, name)}, []bool{want, want})
			}
		}
	})
}

func TestNothingIsSentForACallerThatHungUp(t *testing.T) {
	for name, leave := range map[string]func(*world, *request){
		"a hang-up": func(_ *world, r *request) { r.hangUp() },
		"a restart": func(w *world, _ *request) { w.crash(true); w.start() },
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, baseConfig, func(w *world) {
				named := func(lane string) *api.Request {
					return &api.Request{Target: "docs", Method: "POST", Path: "/ask/" + lane, Key: "k"}
				}
				first := w.begin(w.a, named("2"), asTool)
				w.pass(2 * api.MaxWait)
				leave(w, first)
				ok(w.Approve(w.Context(), w.lead, "doc-2:1", api.Decision{}))
				watched := ok(w.Ticket(w.Context(), w.a, "doc-2:1", 29*time.Second))
				w.equal("within the 30 s", watched.State, lanes.Approved)
				w.pass(2 * time.Second)
				w.equal("after them", w.states("doc-2:1"), "cancelled")
				w.equal("arrivals", len(w.targets.arrived("doc-2")), 0)

				w.equal("the key again", ok(w.submit(w.a, named("1"))).Ref, "doc-1:1")
				for _, keepIndex := range []bool{true, false} {
					w.crash(keepIndex)
					w.start()
					w.equal("the key after a restart", ok(w.submit(w.a, named("1"))).Ref, "doc-1:1")
				}
			})
		})
	}
}

func TestRetryTakesThePlaceOfACallerThatHungUp(t *testing.T) {
	for _, key := range []string{"", "k"} {
		inWorld(t, baseConfig, func(w *world) {
			req := &api.Request{Target: "docs", Method: "POST", Path: "/ask/1", Key: key}
			w.begin(w.a, req, asTool).hangUp()
			ok(w.Approve(w.Context(), w.lead, "doc-1:1", api.Decision{}))
			w.pass(29 * time.Second)
			retry := w.begin(w.a, req, asTool)
			w.finish(events.Succeeded)
			w.equal("the retry", retry.told(), "1 succeeded joined")
		})
	}
}

func TestCancelledTicketOfACallerThatHungUpIsNotJoined(t *testing.T) {
	inWorld(t, baseConfig, func(w *world) {
		w.begin(w.a, post("/ask/1"), asTool).hangUp()
		w.pass(31 * time.Second)
		w.equal("a late retry", w.begin(w.a, post("/ask/1"), asModel).told(), "2 pending")
	})
}

func TestTicketStaysForARetryThatKnowsTickets(t *testing.T) {
	inWorld(t, baseConfig, func(w *world) {
		w.begin(w.a, post("/ask/1"), asTool).hangUp()
		w.equal("the retry", w.begin(w.a, post("/ask/1"), asScript).told(), "1 pending joined")
		w.pass(time.Minute)
		w.equal("once it is approved", ok(w.Approve(w.Context(), w.lead, "doc-1:1", api.Decision{})).State, lanes.Dispatched)
	})
}

func TestNoFurtherAttemptStartsAfterAHangUp(t *testing.T) {
	inWorld(t, baseConfig, func(w *world) {
		w.begin(w.a, post("/allow/1"), asTool).hangUp()
		w.pass(time.Minute)
		w.targets.answer("doc-1", events.Evidence{Outcome: events.Failed, Unsent: true})
		synctest.Wait()
		w.jump(time.Minute)
		w.equal("the ticket", w.states("doc-1:1"), "failed")
		w.equal("arrivals", w.targets.arrived("doc-1"), []arrival{{1, 1}})
	})
}

func TestRetryThatOvertakesItsHangUpStillJoins(t *testing.T) {
	inWorld(t, baseConfig, func(w *world) {
		first := w.begin(w.a, keyed("", "A"), asTool)
		w.pass(time.Second)
		time.AfterFunc(time.Millisecond, first.cancel)
		w.equal("the retry", w.resend("A"), "1 dispatched joined")
	})
}
