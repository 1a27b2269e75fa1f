package events

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"slices"
)

// ErasedChannel takes the place of the channel in what remains of a call or a result.
const ErasedChannel = "erased"

// Erasure names a record whose body is to be removed, and the erased event that says so.
type Erasure struct{ Position, By uint64 }

// Kept is what an erased event seals anew of one body.
type Kept struct {
	Position uint64 `json:"position"`
	Body     Body   `json:"body"`
}

// Erase returns the record with its sealed body replaced by that body's hash, which leaves the
// chain as it is. by is the position of the erased event.
func (r *Record) Erase(by uint64) Record {
	if r.ErasedBy != 0 {
		return *r
	}
	body := sha256.Sum256(r.sealed)
	raw := append(append(appendField(nil, r.clear), 0), body[:]...)
	return must(ParseRecord(append(binary.AppendUvarint(raw, by), r.Hash[:]...)))
}

// Remains returns what outlasts the erasure of a ticket's event: who did what under which policy,
// and how it ended. It holds no text of the request, the answer or a reason.
func (b *Body) Remains() Body {
	kept := Body{Erased: true, Actor: b.Actor, Via: b.Via, Pause: b.Pause, Until: b.Until, GrantTicket: b.GrantTicket, Charges: b.Charges}
	if b.Admission != nil {
		a := *b.Admission
		a.Call = Call{Channel: ErasedChannel, Target: a.Call.Target, Destination: a.Call.Destination}
		a.Policy.Params, a.Policy.Why, a.Policy.Warning, a.Policy.Until = nil, "", "", nil
		a.Trace = nil
		kept.Admission = &a
	}
	if r := b.Result; r != nil {
		kept.Result = &Result{Channel: ErasedChannel, Status: r.Status, ExitCode: r.ExitCode}
	}
	return kept
}

// HoldsAnswer reports whether an event of a ticket has something from the target left to erase.
func (e *Event) HoldsAnswer() bool {
	probed := e.Preview != nil || e.Check != nil || e.Precondition != nil
	return !e.Erased && (probed || e.Result != nil || e.Poll != nil || e.Outcome != "" && e.Reason != "")
}

// HoldsText reports whether an event of a ticket has anything left to erase.
func (e *Event) HoldsText() bool {
	return e.HoldsAnswer() || !e.Erased && e.Kind != Erased && (e.Admission != nil || e.Reason != "")
}

// KeptOf returns what this erased event keeps of the body at a position, or nil.
func (e *Event) KeptOf(position uint64) *Body {
	if i := slices.IndexFunc(e.Kept, func(k Kept) bool { return k.Position == position }); i >= 0 {
		return &e.Kept[i].Body
	}
	return nil
}

// ApplyErasures gives a ticket's events the bodies that the erased events among them keep, whether
// or not the store has removed the old ones yet.
func ApplyErasures(history []*Event) {
	for _, erasure := range history {
		if erasure.Kind != Erased {
			continue
		}
		for i, e := range history {
			if kept := erasure.KeptOf(e.Position); kept != nil {
				history[i] = &Event{Header: e.Header, Body: *kept}
			}
		}
	}
}

// AppendPositions encodes the public part of an erased event.
func AppendPositions(b []byte, kept []Kept) []byte {
	for i := range kept {
		b = binary.AppendUvarint(b, kept[i].Position)
	}
	return b
}

// ParsePositions decodes what AppendPositions wrote.
func ParsePositions(b []byte) ([]uint64, error) {
	var positions []uint64
	for f := (fields{rest: b}); !f.whole(); {
		if positions = append(positions, f.number()); f.broken {
			return nil, fmt.Errorf("%w: its list of positions does not parse", ErrMalformed)
		}
	}
	return positions, nil
}
