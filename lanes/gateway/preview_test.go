package gateway_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/inturn-gateway/inturn/channels"
	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/api"
)

var previewConfig = baseConfig + `
  edit:
    target: docs
    match: PUT /edit/{id}
    lane: doc-{id}
    approval: session
    preview: {get: "/edit/{id}", ignore: [reads]}
    check: {get: "/edit/{id}", applied: answer.json.text == json.text, every: 1s, timeout: 1m}
  tagged:
    target: docs
    match: PUT /tagged/{id}
    lane: doc-{id}
    approval: allow
    preview: {get: "/edit/{id}"}
    check: {get: "/edit/{id}?ticket={ref}", applied: answer.json.text == ref, every: 1s, timeout: 1m}
`

// document is the resource behind every read of a preview or a check.
type document struct {
	mu    sync.Mutex
	text  string
	down  bool
	reads int
	stall map[string]chan struct{} // by lane; a read returns once that is closed
}

func (w *world) document(text string) *document {
	d := &document{text: text}
	w.targets.probe = d.read
	return d
}

func (d *document) read(call channels.Dispatch) events.Evidence {
	d.mu.Lock()
	stall := d.stall[call.Lane]
	d.mu.Unlock()
	if stall != nil {
		<-stall
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.reads++; d.down {
		return events.Evidence{Outcome: events.Failed, Detail: "connection refused"}
	}
	return events.Evidence{Result: &events.Result{Status: http.StatusOK, Body: fmt.Appendf(nil, `{"text": %q, "reads": %d}`, d.text, d.reads)}}
}

func (d *document) with(change func()) {
	synctest.Wait()
	d.mu.Lock()
	defer d.mu.Unlock()
	change()
}

func put(path, text string) *api.Request {
	return &api.Request{Target: "docs", Method: "PUT", Path: path, JSON: fmt.Appendf(nil, `{"text": %q}`, text)}
}

// approveShown approves a ticket as its card stands.
func (w *world) approveShown(ref string) {
	w.Helper()
	w.check(second(w.Approve(w.Context(), w.lead, ref, api.Decision{Digest: w.ticket(ref).Digest})))
	synctest.Wait()
}

func (w *world) wantSent(lane string, count int) {
	w.Helper()
	if synctest.Wait(); len(w.targets.arrived(lane)) != count {
		w.Fatalf("%s has had %v, want %d calls", lane, w.targets.arrived(lane), count)
	}
}

func TestATicketComesBackWhenAnEarlierOneChangedItsResource(t *testing.T) {
	inWorld(t, previewConfig, func(w *world) {
		doc := w.document("old")
		ok(w.submit(w.a, put("/edit/1", "first")))
		ok(w.submit(w.b, put("/edit/1", "second")))
		shown := w.ticket("doc-1:2")
		if p := shown.Preview; p.TakenBehind != 1 || !strings.Contains(p.Diff, "-  \"text\": \"old\"\n+  \"text\": \"second\"") {
			t.Fatalf("the preview is %+v", p)
		}
		if got := status(w.Approve(w.Context(), w.lead, "doc-1:2", api.Decision{})); got != http.StatusConflict {
			t.Errorf("an approval without the digest got %d", got)
		}
		w.approveShown("doc-1:2")
		w.approveShown("doc-1:1")
		doc.with(func() { doc.text = "first" })
		w.finish(events.Succeeded)

		back := w.ticket("doc-1:2")
		if back.State != lanes.Pending || !back.Reopened || back.Decision != nil || !strings.Contains(back.Preview.Drift, `+  "text": "first"`) {
			t.Fatalf("the second ticket is %+v with %+v", back, back.Preview)
		}
		if got := status(w.Approve(w.Context(), w.lead, "doc-1:2", api.Decision{Digest: shown.Digest})); got != http.StatusConflict {
			t.Errorf("the old digest got %d", got)
		}
		w.wantSent("doc-1", 1)
		w.approveShown("doc-1:2")
		w.wantSent("doc-1", 2)
	})
}

func TestTheResourceIsReadAgainAfterAPauseOrARestart(t *testing.T) {
	for _, restart := range []bool{false, true} {
		inWorld(t, previewConfig, func(w *world) {
			doc, stall := w.document("old"), make(chan struct{})
			ok(w.submit(w.a, put("/edit/1", "new")))
			doc.with(func() { doc.stall = map[string]chan struct{}{"doc-1": stall} })
			w.approveShown("doc-1:1")
			w.check(w.Pause(w.Context(), w.lead, "doc-1", api.Reasoned{})) // while the read before the send is under way
			close(stall)
			doc.with(func() { doc.text = "changed in the pause" })
			if restart {
				w.crash(false)
				w.start()
			}
			w.check(w.Resume(w.Context(), w.lead, "doc-1", api.Reasoned{}))
			if w.wantSent("doc-1", 0); !w.ticket("doc-1:1").Reopened {
				t.Errorf("with restart %t, the ticket was not reopened", restart)
			}
		})
	}
}

func TestAResourceThatCannotBeReadIsLeftToTheReviewer(t *testing.T) {
	inWorld(t, previewConfig, func(w *world) {
		doc := w.document("old")
		ok(w.submit(w.a, put("/edit/1", "new")))
		doc.with(func() { doc.down = true })
		w.approveShown("doc-1:1")
		if card := w.ticket("doc-1:1"); !card.Reopened || card.Preview.Error != "connection refused" || card.Preview.Compared {
			t.Fatalf("got %+v with %+v", card, card.Preview)
		}
		w.wantSent("doc-1", 0)
		w.approveShown("doc-1:1")
		w.wantSent("doc-1", 1)
	})
}

func TestAStalledPreviewDelaysNoOtherLane(t *testing.T) {
	inWorld(t, previewConfig, func(w *world) {
		doc, stall := w.document("old"), make(chan struct{})
		defer close(stall)
		doc.with(func() { doc.stall = map[string]chan struct{}{"doc-1": stall} })
		for range 50 {
			ok(w.submit(w.a, put("/edit/1", "new")))
		}
		if card := w.ticket("doc-1:50"); !card.Previewing || status(w.Approve(w.Context(), w.lead, card.Ref, api.Decision{Digest: card.Digest})) != http.StatusConflict {
			t.Errorf("a card without its preview could be approved: %+v", card)
		}
		ok(w.submit(w.a, put("/edit/2", "new")))
		w.approveShown("doc-2:1")
		w.wantSent("doc-2", 1)
		w.pass(31 * time.Second)
		if p := w.ticket("doc-1:50").Preview; p == nil || p.Error == "" {
			t.Errorf("a preview that never had its turn is %+v", p)
		}
	})
}

func TestOnlyAReviewerSeesWhatTheGatewayRead(t *testing.T) {
	inWorld(t, previewConfig, func(w *world) {
		w.document("confidential")
		ok(w.submit(w.a, put("/edit/1", "new")))
		w.approveShown("doc-1:1")
		w.finish(events.Unknown)
		holds := func(view any) bool { return strings.Contains(string(ok(json.Marshal(view))), "confidential") }
		if card := w.ticket("doc-1:1"); !holds(card.Preview) || !holds(card.Check) {
			t.Errorf("the reviewer sees %+v and %+v", card.Preview, card.Check)
		}
		if holds(ok(w.Ticket(w.Context(), w.a, "doc-1:1", 0))) || holds(ok(w.Tickets(w.Context(), w.a, "", api.Page{}))) {
			t.Error("the agent sees the resource")
		}
		if got := status(w.Check(w.Context(), w.a, "doc-1:1")); got != http.StatusForbidden {
			t.Errorf("the agent's check got %d", got)
		}
	})
}

func TestACheckGoesOnAfterARestartAndCanBeRunAgain(t *testing.T) {
	inWorld(t, previewConfig, func(w *world) {
		doc := w.document("old")
		ok(w.submit(w.a, put("/tagged/1", "")))
		doc.with(func() {
			if doc.reads != 0 {
				t.Error("a call that nobody decides, and whose check names it, had the target read")
			}
		})
		w.crash(true)
		w.start()
		if card := w.ticket("doc-1:1"); card.State != lanes.Unknown || card.Check.Applied || card.Check.Result == nil {
			t.Fatalf("got %+v with %+v", card, card.Check)
		}
		doc.with(func() { doc.text = "doc-1:1" })
		if w.pass(time.Second); w.ticket("doc-1:1").Resolution.Via != lanes.ViaCheck {
			t.Error("the check did not resolve the ticket")
		}

		ok(w.submit(w.a, put("/tagged/1", "")))
		w.finish(events.Unknown)
		w.jump(time.Minute)
		doc.with(func() { doc.text = "doc-1:2" })
		if w.pass(time.Minute); w.ticket("doc-1:2").State != lanes.Unknown {
			t.Error("the check went on past its timeout")
		}
		if card := ok(w.Check(w.Context(), w.lead, "doc-1:2")); card.State != lanes.Succeeded {
			t.Errorf("after a reviewer's run the ticket is %s", card.State)
		}
	})
}

func TestAGrantForAJobLeavesAReopenedTicketAlone(t *testing.T) {
	inWorld(t, previewConfig, func(w *world) {
		doc := w.document("old")
		ok(w.submit(w.a, put("/edit/1", "first")))
		ok(w.submit(w.a, put("/edit/1", "second")))
		doc.with(func() { doc.text = "changed" })
		w.approveShown("doc-1:1")
		ok(w.Approve(w.Context(), w.lead, "doc-1:2", api.Decision{Digest: w.ticket("doc-1:2").Digest, For: events.Duration(time.Minute)}))
		ok(w.submit(w.a, put("/edit/1", "third")))
		if first, third := w.ticket("doc-1:1"), w.ticket("doc-1:3"); first.State != lanes.Pending || third.State != lanes.Approved || third.Preview != nil {
			t.Errorf("the reopened ticket is %s, and a later one %s with %+v", first.State, third.State, third.Preview)
		}
	})
}

func TestErasureRemovesPreviewsAndChecks(t *testing.T) {
	inWorld(t, previewConfig, func(w *world) {
		doc := w.document("confidential")
		ok(w.submit(w.a, put("/edit/1", "new")))
		doc.with(func() { doc.text = "confidential too" })
		w.approveShown("doc-1:1")
		w.approveShown("doc-1:1")
		w.finish(events.Unknown)
		ok(w.Resolve(w.Context(), w.lead, "doc-1:1", api.Resolution{As: events.Abandon, Reason: "no sign of it"}))
		holding := func() (kinds []events.Kind) {
			for record, err := range w.log.Read(w.Context(), "doc-1", 1) {
				w.check(err)
				if e := ok(w.options.Keys.Open(&record)); e.Preview != nil || e.Check != nil || strings.Contains(string(ok(json.Marshal(e.Kept))), "confidential") {
					kinds = append(kinds, e.Kind)
				}
			}
			return kinds
		}
		w.equal("before the erasure", holding(), []events.Kind{events.Previewed, events.Reopened, events.Checked, events.Checked})
		card := ok(w.Erase(w.Context(), w.lead, "doc-1:1", api.Reasoned{Reason: "asked to"}))
		if w.pass(time.Minute); card.Preview != nil || card.Check != nil || holding() != nil {
			t.Errorf("after it the card has %+v and %+v, and the log %v", card.Preview, card.Check, holding())
		}
	})
}

func TestAReviewerWhoMayNotSeeTheRequestSeesNoPreview(t *testing.T) {
	other := fmt.Sprintf("reviewers:\n  other: {token: {sha256: %q}}\n", hashOf("other"))
	named := strings.NewReplacer("reviewers:\n", other, "approval: session\n    preview", "reviewers: [lead]\n    preview")
	inWorld(t, named.Replace(previewConfig), func(w *world) {
		w.document("confidential")
		ok(w.submit(w.a, put("/edit/1", "new")))
		w.approveShown("doc-1:1")
		w.finish(events.Unknown)
		who := ok(w.Authenticate("other"))
		if card := ok(w.Ticket(w.Context(), who, "doc-1:1", 0)); card.Preview != nil || card.Check != nil || w.ticket("doc-1:1").Preview == nil {
			t.Errorf("the other reviewer sees %+v and %+v", card.Preview, card.Check)
		}
		w.equal("their run of the check", status(w.Check(w.Context(), who, "doc-1:1")), http.StatusForbidden)
	})
}
