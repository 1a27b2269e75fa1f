package e2e

import (
	"bytes"
	"crypto/rand"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/harness/rig"
	"github.com/inturn-gateway/inturn/harness/target"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/client"
	"github.com/inturn-gateway/inturn/projections/audit"
)

// records returns a lane's records, from an export.
func (w *world) records(lane string) (all []events.Record) {
	w.t.Helper()
	var file bytes.Buffer
	w.must(w.reviewer().Export(w.t.Context(), &file, []string{lane}))
	source, err := audit.ReadExport(w.t.Context(), bytes.NewReader(file.Bytes()), int64(file.Len()))
	w.must(err)
	for record, err := range source.Records.Read(w.t.Context(), lane, 1) {
		w.must(err)
		all = append(all, record)
	}
	return all
}

// folderHolds reports whether any file of the data folder has the end of a record's sealed body.
func (w *world) folderHolds(record events.Record) (found bool) {
	body := record.Raw[:len(record.Raw)-len(record.Hash)]
	_ = filepath.WalkDir(w.DataDir(), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() { // files come and go meanwhile
			content, _ := os.ReadFile(path)
			found = found || bytes.Contains(content, body[len(body)-24:])
		}
		return nil
	})
	return found
}

func (w *world) rebuildIndex() {
	w.t.Helper()
	w.must(w.Stop())
	w.must(os.RemoveAll(filepath.Join(w.DataDir(), "index")))
	w.must(w.Start(w.t.Context()))
}

func TestAnErasedTicketLosesItsTextAndKeepsItsPlace(t *testing.T) {
	onBothChannels(t, setup{actions: map[string]string{"grant": "approval: session"}}, func(w *world) {
		ctx, private := w.t.Context(), rand.Text()
		agent := func() *client.Client { return w.clientOf(w.Token(rig.AgentA), "work") }
		w.target.Handle(func(a target.Arrival) target.Answer { return target.Answer{Body: []byte(payload(a))} })
		request := w.request("grant", "doc", private)
		request.Key, request.Reason = "once", "for "+private
		w.submitAs(agent(), request)
		_, err := w.reviewer().Erase(ctx, "doc:1", api.Reasoned{Reason: "too soon"})
		w.refused(err, http.StatusConflict, "pending")
		_, err = w.reviewer().Approve(ctx, "doc:1", api.Decision{Reason: "fine by " + private})
		w.must(err)
		w.settles("doc:1", lanes.Succeeded)
		_, err = w.agent().Erase(ctx, "doc:1", api.Reasoned{Reason: "my own"})
		w.refused(err, http.StatusForbidden)
		_, err = w.reviewer().Erase(ctx, "doc:1", api.Reasoned{})
		w.refused(err, http.StatusBadRequest, "needs a reason")
		before := slices.DeleteFunc(w.records("doc"), func(r events.Record) bool { return r.Kind != events.Accepted && r.Kind != events.Concluded })
		w.equal("the folder holds the request", w.folderHolds(before[0]), true)
		w.equal("found", w.search(api.HistoryQuery{Text: private}), "doc:1")

		w.exits(w.cli(rig.Reviewer, "erase", "doc:1", "doc:1", "--reason", "asked to"), 0)
		w.equal("found at once", w.search(api.HistoryQuery{Text: private}), "")
		if w.setup.ssh {
			w.crash() // the next run has to finish it
		}
		w.await("the bodies to leave the folder", func() bool { return !slices.ContainsFunc(before, w.folderHolds) })

		views := func() []any {
			sessions, err := w.reviewer().Sessions(ctx, api.Page{})
			w.must(err)
			return []any{w.ticket("doc:1"), w.journal("doc"), sessions}
		}
		erased := views()
		shown, err := json.Marshal(erased)
		w.must(err)
		w.equal("a view has the text", strings.Contains(string(shown), private), false)
		t := w.ticket("doc:1")
		w.equal("what remains", []any{t.Erased, t.State, t.Caller, t.Action, t.Decision.By, t.Key}, []any{true, lanes.Succeeded, rig.AgentA, "grant", rig.Reviewer, "once"})
		w.mentions("its card", w.cli(rig.Reviewer, "show", "doc:1").Stdout(), "The request has been erased")
		w.rebuildIndex()
		w.equal("the views from a rebuilt index", views(), erased)

		w.equal("a repeat of its key", w.submitAs(agent(), request).Ref, "doc:1")
		w.settles(w.submitAs(agent(), w.request("grant", "doc", "B")).Ref, lanes.Succeeded) // under its grant
		w.wantArrivals("doc", "1 "+private, "2 B")
		verdict := w.cli(rig.Reviewer, "audit", "verify", w.DataDir(), "--key", w.Path("inturn.key")).Stdout()
		w.mentions("the verdict", verdict, "sound:", "erased: doc:1, by reviewer", "asked to")
		w.equal("erasures", strings.Count(verdict, "erased: "), 1)
		w.backUp()()
		w.must(w.Start(ctx))
		w.equal("after a restore", w.ticket("doc:1"), t)
	})
}

func TestRetentionErasesByAge(t *testing.T) {
	const look = `  look: {target: sys, match: "GET /look", read: true, approval: allow}` + "\n"
	w := alone(t, setup{yaml: look + "retention: {bodies: 90d, read_results: 24h}"})
	w.target.Handle(func(target.Arrival) target.Answer { return target.Answer{Body: []byte("answer")} })
	read := w.settles(w.submitAs(w.agent(), &api.Request{Target: "sys", Method: "GET", Path: "/look", Key: "look"}).Ref, lanes.Succeeded).Ref
	write := w.settles(w.submit("allow", "doc", "A").Ref, lanes.Succeeded).Ref
	open := w.submit("ask", "doc", "B").Ref
	answer := w.records("_read-sys")[3]
	w.restart()
	w.roundTrip()
	w.equal("a young read is erased", w.ticket(read).Erased, false)

	w.hangUp(setup{yaml: look + "retention: {bodies: 90d, read_results: 1ms}"})
	w.await("the answer to the read to go", func() bool { return !w.folderHolds(answer) })
	w.equal("the read and the write", []any{w.ticket(read).Erased, w.ticket(read).Request.Path, w.ticket(read).Result.Body, w.ticket(write).Erased},
		[]any{true, "/look", (*string)(nil), false})

	w.must(w.WriteConfig(setup{yaml: look + "retention: {bodies: 1ms}"}.config(w.reach)))
	w.rebuildIndex()
	w.await("the requests to go", func() bool { return w.records("_read-sys")[0].ErasedBy != 0 && w.records("doc")[0].ErasedBy != 0 })
	w.equal("what can be found", w.search(api.HistoryQuery{Text: "/doc"})+w.search(api.HistoryQuery{Text: "/look"}), open)
	w.mentions("the verdict", w.cli(rig.Reviewer, "audit", "verify", w.DataDir()).Stdout(), "sound:", "erased: doc:1, by retention")
}
