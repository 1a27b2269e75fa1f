package audit

import (
	"cmp"
	"maps"
	"slices"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/api"
)

// missingBody is a record without its body, whose erased event is still ahead.
type missingBody struct{ position, ticket uint64 }

// passErasure checks each record without a body against the erased event that it names.
func (w *walk) passErasure(record *events.Record) (fault *Fault) {
	if record.ErasedBy != 0 {
		w.missing[record.ErasedBy] = append(w.missing[record.ErasedBy], missingBody{record.Position, record.Ticket})
	}
	if record.Kind != events.Erased {
		return nil
	}
	w.listErasure(record)
	named, _ := events.ParsePositions(record.Public) // the rules have parsed them
	for _, body := range w.missing[record.Position] {
		if w.lastErasure = record.Position; body.ticket != record.Ticket || !slices.Contains(named, body.position) {
			fault = cmp.Or(fault, unexplained(record.Lane, body))
		}
	}
	delete(w.missing, record.Position)
	return fault
}

// concludeErasures returns the first missing body that no signed erased event accounts for. One
// whose erased event a recovery gave up passes, as all that lay in that gap does.
func (w *walk) concludeErasures(signed uint64) *Fault {
	lane := w.replay.Head.Lane
	for _, by := range slices.Sorted(maps.Keys(w.missing)) {
		if !w.replay.GaveUp(by) {
			return unexplained(lane, w.missing[by][0])
		}
		w.lastErasure = max(w.lastErasure, by)
	}
	if w.lastErasure > signed {
		return faultf(lane, w.lastErasure, SignedLog, "bodies are missing for this erased event, and no signed checkpoint covers it")
	}
	return nil
}

func unexplained(lane string, body missingBody) *Fault {
	return faultf(lane, body.position, lanes.WholeLog, "its body is missing, and no erased event of ticket %d names it", body.ticket)
}

// listErasure joins consecutive tickets that were erased together, as retention does with many.
func (w *walk) listErasure(record *events.Record) {
	next := Erasure{Ref: api.Ref{Lane: record.Lane, Ticket: record.Ticket}.String(), Tickets: 1, Time: record.Time, By: "retention"}
	if !record.By.IsZero() {
		next.By = record.By.String()
	}
	if e, err := w.options.Key.Open(record); err == nil {
		next.By, next.Reason = cmp.Or(e.Actor, next.By), e.Reason
	}
	follows := w.erasedTicket != 0 && w.erasedTicket+1 == record.Ticket
	w.erasedTicket = record.Ticket
	if follows && record.By.IsZero() {
		if last := &w.verdict.Erasures[len(w.verdict.Erasures)-1]; last.By == next.By && last.Reason == next.Reason && last.Time.Equal(next.Time) {
			last.Tickets++
			return
		}
	}
	w.verdict.Erasures = append(w.verdict.Erasures, next)
}
