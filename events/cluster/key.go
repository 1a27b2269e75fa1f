package cluster

import (
	"crypto/cipher"
	"crypto/rand"
	"crypto/sha256"

	"golang.org/x/crypto/chacha20poly1305"
)

// streamKey encrypts the commits in the stream. JetStream does not say when a trimmed message leaves
// its files or its Raft log, so each erasure replaces the key with its hash instead. A node can work
// out later keys, and never an earlier one.
type streamKey struct {
	Generation uint64                         `json:"generation"` // how many erasures came before
	Secret     [chacha20poly1305.KeySize]byte `json:"secret"`
}

func newStreamKey() (k streamKey) {
	rand.Read(k.Secret[:])
	return k
}

// advance returns the key of a later generation, or else k.
func (k streamKey) advance(generation uint64) streamKey {
	for k.Generation < generation {
		k = streamKey{k.Generation + 1, sha256.Sum256(append([]byte("inturn stream key"), k.Secret[:]...))}
	}
	return k
}

func (k streamKey) cipher() cipher.AEAD {
	aead, _ := chacha20poly1305.NewX(k.Secret[:]) // It refuses only a key of another size.
	return aead
}

// seal appends a nonce and the encrypted text.
func (k streamKey) seal(b, text []byte) []byte {
	var nonce [chacha20poly1305.NonceSizeX]byte
	rand.Read(nonce[:])
	return k.cipher().Seal(append(b, nonce[:]...), nonce[:], text, nil)
}

func (k streamKey) open(sealed []byte) (text []byte, ok bool) {
	if len(sealed) < chacha20poly1305.NonceSizeX {
		return nil, false
	}
	text, err := k.cipher().Open(nil, sealed[:chacha20poly1305.NonceSizeX], sealed[chacha20poly1305.NonceSizeX:], nil)
	return text, err == nil
}
