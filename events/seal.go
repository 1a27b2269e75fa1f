package events

import (
	"bytes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// ErrWrongKey reports a body that the keys at hand do not open.
var ErrWrongKey = errors.New("the key does not open this record")

// Pseudonym takes the place of a name or a request in a header. Equal things have equal pseudonyms,
// and without the key nothing else can be learned from one.
type Pseudonym [16]byte

// IsZero reports whether p is the pseudonym of nothing.
func (p Pseudonym) IsZero() bool { return p == Pseudonym{} }

func (p Pseudonym) String() string { return hex.EncodeToString(p[:]) }

// Pseudonym returns the pseudonym for a value of the given kind, such as "actor".
func (k *ReadingKey) Pseudonym(kind string, parts ...string) Pseudonym {
	b := appendField(make([]byte, 0, 256), kind)
	for _, part := range parts {
		b = appendField(b, part)
	}
	mac := hmac.New(sha256.New, k.pseudonym)
	mac.Write(b)
	return Pseudonym(mac.Sum(b[:0]))
}

// ActorPseudonym returns what a header's By holds for the agent or reviewer of this name.
func (k *ReadingKey) ActorPseudonym(name string) Pseudonym { return k.Pseudonym("actor", name) }

// RequestPseudonym returns what a header's Request holds for a call with this fingerprint.
func (k *ReadingKey) RequestPseudonym(fingerprint string) Pseudonym {
	return k.Pseudonym("request", fingerprint)
}

// bodies holds buffers for bodies in the clear.
var bodies = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// Text that is not UTF-8, say in an error from a target, must not keep an outcome off the log.
var bodyEncoding = jsontext.AllowInvalidUTF8(true)

// Seal makes e the record that follows the one with hash prev. It sets e.KeyID.
func (k *Keys) Seal(e *Event, prev Hash) (Record, error) {
	body := bodies.Get().(*bytes.Buffer)
	defer bodies.Put(body)
	body.Reset()
	if err := json.MarshalWrite(body, &e.Body, bodyEncoding); err != nil {
		return Record{}, fmt.Errorf("encode %s event: %w", e.Kind, err)
	}
	e.KeyID = k.Newest()
	aead, header := k.ciphers[e.KeyID-1], e.appendTo(make([]byte, 0, 256))
	sealedSize := aead.NonceSize() + body.Len() + aead.Overhead()

	r := Record{Header: e.Header, Version: FormatVersion}
	raw := appendField(make([]byte, 0, len(header)+sealedSize+len(r.Hash)+binary.MaxVarintLen64), header)
	r.clear = raw[len(raw)-len(header):]
	raw = appendSealed(binary.AppendUvarint(raw, uint64(sealedSize)), aead, body.Bytes(), r.clear) //nolint:gosec // It is a length.
	r.sealed = raw[len(raw)-sealedSize:]
	r.Hash = r.link(prev)
	raw = append(raw, r.Hash[:]...)
	r.Raw = slices.Clip(raw)
	return r, nil
}

// Open returns the event in r. A nil key gives its header alone. An erased record gives a blank
// body, and its erased event has what remains.
func (k *ReadingKey) Open(r *Record) (Event, error) {
	e := Event{Header: r.Header}
	if e.Erased = r.ErasedBy != 0; k == nil {
		return e, nil
	}
	if e.Erased {
		if e.Kind == Accepted {
			e.Admission = &Admission{Call: Call{Channel: ErasedChannel}}
		}
		return e, nil
	}
	body, err := k.Unseal(nil, r)
	if err != nil {
		return e, err
	}
	if err := json.Unmarshal(body, &e.Body); err != nil {
		return e, fmt.Errorf("%w: %w", ErrMalformed, err)
	}
	return e, nil
}

// Unseal appends to b the JSON of a body that is not erased.
func (k *ReadingKey) Unseal(b []byte, r *Record) ([]byte, error) {
	if r.KeyID == 0 || r.KeyID > k.Newest() {
		return nil, fmt.Errorf("%w: it was sealed with key %d, and the file holds %d", ErrWrongKey, r.KeyID, len(k.ciphers))
	}
	return appendUnsealed(b, k.ciphers[r.KeyID-1], r.sealed, r.clear)
}

// SealSecret closes a value for the vault.
func (k *Keys) SealSecret(name string, value []byte) Secret {
	return Secret{Name: name, Sealed: appendSealed(nil, k.vaults[len(k.vaults)-1], value, []byte(name))}
}

// OpenSecret returns the value of a vault entry, whichever key of the file sealed it.
func (k *Keys) OpenSecret(s Secret) ([]byte, error) {
	for _, vault := range k.vaults {
		if value, err := appendUnsealed(nil, vault, s.Sealed, []byte(s.Name)); err == nil {
			return value, nil
		}
	}
	return nil, ErrWrongKey
}

// appendSealed appends a random nonce and then the ciphertext.
func appendSealed(b []byte, aead cipher.AEAD, plain, associated []byte) []byte {
	b = append(b, make([]byte, aead.NonceSize())...)
	nonce := b[len(b)-aead.NonceSize():]
	rand.Read(nonce)
	return aead.Seal(b, nonce, plain, associated)
}

func appendUnsealed(b []byte, aead cipher.AEAD, sealed, associated []byte) ([]byte, error) {
	if len(sealed) < aead.NonceSize() {
		return nil, ErrWrongKey
	}
	plain, err := aead.Open(b, sealed[:aead.NonceSize()], sealed[aead.NonceSize():], associated)
	if err != nil {
		return nil, ErrWrongKey
	}
	return plain, nil
}
