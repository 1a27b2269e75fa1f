package channels

import "hash/maphash"

var identitySeed = maphash.MakeSeed()

// Identity is a hash that is the same for every try of one call. It holds only within this process.
type Identity struct{ hash maphash.Hash }

// NewIdentity returns an identity to which nothing has been added.
func NewIdentity() *Identity {
	id := new(Identity)
	id.hash.SetSeed(identitySeed)
	return id
}

// Text adds a list of texts. No other list, and no run of lists, adds the same.
func (id *Identity) Text(list ...string) {
	for _, s := range list {
		maphash.WriteComparable(&id.hash, len(s))
		_, _ = id.hash.WriteString(s)
	}
	maphash.WriteComparable(&id.hash, -1)
}

// Bytes adds b.
func (id *Identity) Bytes(b []byte) {
	maphash.WriteComparable(&id.hash, len(b))
	_, _ = id.hash.Write(b)
}

// Sum returns the hash of what has been added.
func (id *Identity) Sum() uint64 { return id.hash.Sum64() }
