package audit_test

import (
	"testing"

	"github.com/inturn-gateway/inturn/projections/audit"
)

// media are the forms in which a log reaches an auditor.
var media = map[string]func(*testing.T, *history) audit.Source{
	"export": func(t *testing.T, h *history) audit.Source { return readExport(t, h.export(t, h.about())) },
}
