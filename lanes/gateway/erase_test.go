package gateway_test

import (
	"io"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/api"
)

func (w *world) bodiesRemoved(lane string) (n int) {
	for record, err := range w.log.Read(w.Context(), lane, 1) {
		if ok(record, err).ErasedBy != 0 {
			n++
		}
	}
	return n
}

func TestBodiesStayWhileAnExportIsUnderWay(t *testing.T) {
	inWorld(t, baseConfig, func(w *world) {
		ref := ok(w.submit(w.a, post("/allow/1"))).Ref
		w.finish(events.Succeeded)
		reader, writer := io.Pipe()
		go func() { writer.CloseWithError(w.Export(w.Context(), w.lead, writer, nil)) }()
		synctest.Wait()

		w.equal("erased at once", ok(w.Erase(w.Context(), w.lead, ref, api.Reasoned{Reason: "asked to"})).Erased, true)
		w.pass(time.Minute)
		w.equal("removed during the export", w.bodiesRemoved("doc-1"), 0)
		ok(io.ReadAll(reader))
		w.pass(time.Second)
		w.equal("removed after it", w.bodiesRemoved("doc-1"), 1)
	})
}

func TestRetentionRunsDailyAndCountsFromTheEnd(t *testing.T) {
	inWorld(t, baseConfig+"retention: {bodies: 2d}\n", func(w *world) {
		early, late := ok(w.submit(w.a, post("/allow/1"))).Ref, ok(w.submit(w.a, post("/allow/1"))).Ref
		w.finish(events.Succeeded)
		w.finish(events.Unknown)
		var erased []bool
		for day := range 5 {
			if day == 2 {
				ok(w.Resolve(w.Context(), w.lead, late, api.Resolution{As: events.Applied, Reason: "it arrived"}))
			}
			w.jump(25 * time.Hour)
			w.pass(time.Minute)
			erased = append(erased, w.ticket(early).Erased, w.ticket(late).Erased)
			w.crash(day%2 == 0)
			w.start()
		}
		w.equal("erased, day by day", erased, []bool{false, false, true, false, true, false, true, true, true, true})
		kinds := slices.DeleteFunc(w.activity(api.ActivityQuery{Lane: "doc-1"}), func(e api.Event) bool { return e.Event != events.Erased })
		w.equal("erased events", len(kinds), 2)
	})
}
