package audit

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/inturn-gateway/inturn/events"
)

// bodyChecker compares headers, on which the rules are proven, with the bodies, which people acted on.
type bodyChecker struct {
	key    *events.ReadingKey
	opened map[uint64]bool // the key ids that have opened a body
}

func newBodyChecker(key *events.ReadingKey) *bodyChecker {
	return &bodyChecker{key: key, opened: map[uint64]bool{}}
}

// check does nothing without a key. Its error means that the key is not this log's.
func (c *bodyChecker) check(record *events.Record) (*Fault, error) {
	if c.key == nil || record.ErasedBy != 0 {
		return nil, nil
	}
	e, err := c.key.Open(record)
	switch {
	case errors.Is(err, events.ErrWrongKey) && !c.opened[record.KeyID]:
		return nil, fmt.Errorf("lane %s, position %d: %w; it is another log's key, or older than a rotation", record.Lane, record.Position, err)
	case err != nil:
		return faultf(record.Lane, record.Position, HonestHeader, "its body does not open: %v", err), nil
	}
	c.opened[record.KeyID] = true
	if what := c.difference(&e); what != "" {
		return faultf(record.Lane, record.Position, HonestHeader, "header and body differ on %s", what), nil
	}
	return nil, nil
}

func (c *bodyChecker) difference(e *events.Event) string {
	var by events.Pseudonym
	if e.Actor != "" {
		by = c.key.ActorPseudonym(e.Actor)
	}
	switch a := e.Admission; {
	case e.By != by:
		return "who acted"
	case e.Kind == events.Erased && !bytes.Equal(e.Public, events.AppendPositions(nil, e.Kept)):
		return "what was erased"
	case e.Kind != events.Accepted:
		return ""
	case a == nil || a.Fingerprint != a.Call.Fingerprint() || e.Request != c.key.RequestPseudonym(a.Fingerprint):
		return "the request"
	case e.Quorum < a.Policy.Quorum || (e.Quorum == 0) != (a.Policy.Approval == events.Allow):
		return "the quorum"
	case e.WantsPreview != (a.Policy.Preview && e.Quorum > 0):
		return "whether the card needs a preview"
	case e.Read != a.Policy.Read:
		return "whether the call is a read"
	case e.Idempotent != (a.Call.IdempotencyHeader != ""):
		return "whether the call may be repeated"
	default:
		return ""
	}
}
