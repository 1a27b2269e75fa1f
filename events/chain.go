package events

import (
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
)

// Hash is a link of a lane's chain.
type Hash [sha256.Size]byte

// Head is the end of a lane: its last record, and through the hash every record before it.
type Head struct {
	Lane     string
	Position uint64 // 0 in an empty lane
	ID       ID
	Hash     Hash
}

// Origin returns the head of a lane before its first record. It ties the chain to one log and one
// lane, so that records cannot be moved between them.
func Origin(log ID, lane string) Head {
	b := append(appendField(nil, "inturn chain v1"), log[:]...)
	return Head{Lane: lane, Hash: sha256.Sum256(appendField(b, lane))}
}

// Follows reports whether r is unaltered and was written directly after the record with hash prev.
func (r *Record) Follows(prev Hash) bool { return r.Hash == r.link(prev) }

// link takes in the body's hash and not the body, so that a body can be erased and the chain
// still be checked.
func (r *Record) link(prev Hash) Hash {
	var body Hash
	if copy(body[:], r.bodyHash) == 0 {
		body = sha256.Sum256(r.sealed)
	}
	b := append(make([]byte, 0, 384), prev[:]...)
	return sha256.Sum256(append(append(b, r.clear...), body[:]...))
}

// AppendHeads encodes the lane heads of a checkpoint event.
func AppendHeads(b []byte, heads ...Head) []byte {
	for _, h := range heads {
		b = binary.AppendUvarint(appendField(b, h.Lane), h.Position)
		b = append(append(b, h.ID[:]...), h.Hash[:]...)
	}
	return b
}

// ParseHeads decodes what AppendHeads wrote.
func ParseHeads(b []byte) ([]Head, error) {
	var heads []Head
	for f := (fields{rest: b}); !f.whole(); {
		h := Head{Lane: string(f.field()), Position: f.number()}
		copy(h.ID[:], f.take(len(h.ID)))
		copy(h.Hash[:], f.take(len(h.Hash)))
		if f.broken {
			return nil, fmt.Errorf("%w: its list of heads does not parse", ErrMalformed)
		}
		heads = append(heads, h)
	}
	return heads, nil
}

// DamageError reports records of a lane that are missing, altered or against the rules.
type DamageError struct {
	Lane     string
	Position uint64 // the first one affected, as far as is known
	Cause    error
}

func (e *DamageError) Error() string {
	return fmt.Sprintf("lane %s, position %d: %v", e.Lane, e.Position, e.Cause)
}

func (e *DamageError) Unwrap() error { return e.Cause }

// IgnoreDamage returns nil for a *DamageError, and any other error as it is.
func IgnoreDamage(err error) error {
	if _, damaged := errors.AsType[*DamageError](err); damaged {
		return nil
	}
	return err
}
