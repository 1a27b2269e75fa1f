package audit_test

import (
	"errors"
	"testing"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/events/store"
	"github.com/inturn-gateway/inturn/projections/audit"
)

// media are the forms in which a log reaches an auditor.
var media = map[string]func(*testing.T, *history) audit.Source{
	"export": func(t *testing.T, h *history) audit.Source { return readExport(t, h.export(t, h.about())) },
	"folder": openAsFolder,
}

func openAsFolder(t *testing.T, h *history) audit.Source {
	dir := t.TempDir()
	folder := must(store.Open(t.Context(), store.Options{Dir: dir, LogID: h.id}))
	var err error
	for lane, stored := range h.stored {
		records := make([]events.Record, len(stored))
		for i, raw := range stored {
			// Append checks the parsed position and stores the bytes, so this gets harm past it.
			if records[i] = must(events.ParseRecord(raw)); records[i].Kind != events.Recovered {
				records[i].Position = 1
				if i > 0 {
					records[i].Position += records[i-1].Position
				}
			}
		}
		err = errors.Join(err, folder.Append(t.Context(), lane, 0, records))
	}
	if err := errors.Join(err, folder.Close()); err != nil {
		t.Fatal(err)
	}
	copied := must(store.OpenReadOnly(t.Context(), dir))
	t.Cleanup(func() { copied.Close() })
	return audit.Source{Records: copied, Export: h.about()}
}
