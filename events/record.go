package events

import (
	"encoding/binary"
	"errors"
	"fmt"
	"iter"
	"time"
)

// FormatVersion is the version of the record format that this build writes. It reads every
// earlier one too.
const FormatVersion = 2

// ErrMalformed reports bytes that are not a record.
var ErrMalformed = errors.New("malformed record")

// Record is an event as it is stored: clear header, sealed body and chain hash.
type Record struct {
	Header
	Version uint64 // of the format that it was written in
	Hash    Hash   // the chain up to and including this record
	Raw     []byte // the whole encoding; records can be laid end to end
	// ErasedBy is the position of the erased event for which the body was removed, or 0.
	ErasedBy uint64

	clear, sealed, bodyHash []byte // parts of Raw; it has only one of the last two
}

// Head returns the head of a lane that ends with r.
func (r *Record) Head() Head {
	return Head{Lane: r.Lane, Position: r.Position, ID: r.ID, Hash: r.Hash}
}

// ParseRecord reads the record at the start of b. The record shares b's memory, and its Raw says
// how much of b it took.
func ParseRecord(b []byte) (Record, error) {
	f := fields{rest: b}
	r := Record{clear: f.field(), sealed: f.field()}
	if len(r.sealed) == 0 {
		r.bodyHash, r.ErasedBy = f.take(len(r.Hash)), f.number()
	}
	copy(r.Hash[:], f.take(len(r.Hash)))
	if f.broken {
		return Record{}, fmt.Errorf("%w: it is cut short", ErrMalformed)
	}
	size := len(b) - len(f.rest)
	r.Raw = b[:size:size]
	if err := r.parseHeader(); err != nil {
		return Record{}, err
	}
	if r.bodyHash != nil && (r.ErasedBy <= r.Position || r.Ticket == 0 || r.Kind == Erased) {
		return Record{}, fmt.Errorf("%w: it lacks its body, and cannot have been erased", ErrMalformed)
	}
	return r, nil
}

// ParseRecords yields the records that lie end to end in b. It ends after the first error.
func ParseRecords(b []byte) iter.Seq2[Record, error] {
	return func(yield func(Record, error) bool) {
		for rest := b; len(rest) > 0; {
			r, err := ParseRecord(rest)
			if !yield(r, err) || err != nil {
				return
			}
			rest = rest[len(r.Raw):]
		}
	}
}

const (
	flagRead = 1 << iota
	flagIdempotent
	flagWantsPreview
	flagJob // a fourth pseudonym follows
)

//nolint:gosec // The conversions are of counts and of times after 1970.
func (h *Header) appendTo(b []byte) []byte {
	var flags uint64
	if h.Read {
		flags |= flagRead
	}
	if h.Idempotent {
		flags |= flagIdempotent
	}
	if h.WantsPreview {
		flags |= flagWantsPreview
	}
	if !h.Job.IsZero() {
		flags |= flagJob
	}
	b = append(append(b, FormatVersion), h.ID[:]...)
	for _, s := range [...]string{h.Lane, string(h.Kind), string(h.Outcome), string(h.Resolution)} {
		b = appendField(b, s)
	}
	for _, n := range [...]uint64{
		h.Position, uint64(h.Time.UnixMilli()), h.Epoch, h.KeyID, h.Ticket, uint64(h.Attempt),
		flags, uint64(h.Quorum), h.WaitingFor, h.Link, h.LastTicket,
	} {
		b = binary.AppendUvarint(b, n)
	}
	for _, s := range [...]*Pseudonym{&h.By, &h.Request, &h.Scope} {
		if s.IsZero() {
			b = append(b, 0)
		} else {
			b = appendField(b, s[:])
		}
	}
	if !h.Job.IsZero() {
		b = appendField(b, h.Job[:])
	}
	return appendField(b, h.Public)
}

func (r *Record) parseHeader() error {
	f, h := fields{rest: r.clear}, &r.Header
	if r.Version = f.number(); (r.Version == 0 || r.Version > FormatVersion) && !f.broken {
		return fmt.Errorf("%w: it has format version %d, and this build reads 1 to %d", ErrMalformed, r.Version, FormatVersion)
	}
	copy(h.ID[:], f.take(len(h.ID)))
	h.Lane, h.Kind = string(f.field()), intern(f.field(), Accepted, Approved, Dispatched, Concluded)
	h.Outcome, h.Resolution = intern(f.field(), Succeeded), Resolution(f.field())
	h.Position = f.number()
	h.Time = time.UnixMilli(int64(f.number())).UTC() //nolint:gosec // A wild time breaks no rule.
	h.Epoch, h.KeyID, h.Ticket, h.Attempt = f.number(), f.number(), f.number(), f.small()
	flags := f.number()
	h.Read, h.Idempotent, h.WantsPreview = flags&flagRead != 0, flags&flagIdempotent != 0, flags&flagWantsPreview != 0
	h.Quorum, h.WaitingFor, h.Link, h.LastTicket = f.small(), f.number(), f.number(), f.number()
	h.By, h.Request, h.Scope = f.pseudonym(), f.pseudonym(), f.pseudonym()
	if flags&flagJob != 0 {
		h.Job = f.pseudonym()
	}
	h.Public = f.field()
	if !f.whole() {
		return fmt.Errorf("%w: its header does not parse", ErrMalformed)
	}
	return nil
}

// intern returns a field as text, without a copy if it is one of the common values.
func intern[T ~string](field []byte, common ...T) T {
	for _, value := range common {
		if string(value) == string(field) {
			return value
		}
	}
	return T(field)
}
