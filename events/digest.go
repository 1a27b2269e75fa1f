package events

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"maps"
	"slices"
)

// Fingerprint is a hash of everything that the call sends and of where it goes.
func (c *Call) Fingerprint() string {
	b := make([]byte, 0, 512)
	for _, s := range [...]string{
		"inturn call v1", c.Target, c.Destination, c.Method, c.Path, c.TicketField,
		c.IdempotencyHeader, c.Command,
	} {
		b = appendField(b, s)
	}
	h := sha256.New()
	h.Write(appendPairs(appendPairs(b, c.Headers), c.FixedHeaders))
	field := func(large []byte) { // as appendField has it, without the copy
		h.Write(binary.AppendUvarint(b[:0], uint64(len(large))))
		h.Write(large)
	}
	field(c.Body)
	field(c.Stdin)
	if c.Channel != "" || len(c.Payload) > 0 {
		field([]byte(c.Channel))
		field(c.Payload)
	}
	return hex.EncodeToString(h.Sum(b[:0]))
}

// Digest names one card: this call under this ticket. A decision that carries it cannot land on
// any other.
func Digest(lane string, ticket uint64, fingerprint string) string {
	b := appendField(make([]byte, 0, 256), "inturn card v1")
	b = binary.AppendUvarint(appendField(b, lane), ticket)
	return hexHash(appendField(b, fingerprint))
}

// PreviewedDigest is the digest of a card that shows the preview in the event with this id. It takes in
// the id and not the preview, since the agent learns the digest and must learn nothing of the resource.
func PreviewedDigest(digest string, preview ID) string {
	return hexHash(append(appendField(appendField(nil, "inturn previewed card v1"), digest), preview[:]...))
}

// HashToken returns what a Token's SHA256 holds for the token itself.
func HashToken(token string) string { return hexHash([]byte(token)) }

func appendPairs(b []byte, pairs map[string]string) []byte {
	b = binary.AppendUvarint(b, uint64(len(pairs)))
	for _, name := range slices.Sorted(maps.Keys(pairs)) {
		b = appendField(appendField(b, name), pairs[name])
	}
	return b
}

func hexHash(b []byte) string {
	sum := sha256.Sum256(b)
	return string(hex.AppendEncode(make([]byte, 0, 2*sha256.Size), sum[:]))
}
