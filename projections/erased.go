package projections

import (
	"context"
	"errors"

	"github.com/inturn-gateway/inturn/events"
)

// FillErased gives the event of an erased record the body that its erased event keeps. If damage
// hides that event, the body stays blank. It does nothing for any other record.
func FillErased(ctx context.Context, log events.Log, key *events.ReadingKey, record *events.Record, e *events.Event) error {
	if record.ErasedBy == 0 || key == nil {
		return nil
	}
	for erasure, err := range log.Read(ctx, record.Lane, record.ErasedBy) {
		if _, damaged := errors.AsType[*events.DamageError](err); err != nil && !damaged {
			return err
		}
		if err == nil && erasure.Position == record.ErasedBy && erasure.Ticket == record.Ticket {
			opened, _ := key.Open(&erasure) // whoever reads that record itself reports its damage
			if kept := opened.KeptOf(record.Position); kept != nil {
				e.Body = *kept
			}
		}
		break
	}
	return nil
}
