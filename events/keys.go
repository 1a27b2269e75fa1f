package events

import (
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/crypto/chacha20poly1305"
)

const (
	keySize = 32

	rootLabel      = "inturn-root-key-v1"
	pseudonymLabel = "inturn-stand-in-key-v1"
	sealingLabel   = "inturn-sealing-key-v1"
)

// ReadingKey opens the bodies of records. It cannot sign, open the vault or join a cluster.
type ReadingKey struct {
	pseudonym []byte
	sealing   [][]byte      // by key id, from 1
	ciphers   []cipher.AEAD // of sealing
}

// Keys is the content of a key file: a list of root keys, of which the last seals new records.
// Whatever has to outlast a rotation derives from the first.
type Keys struct {
	ReadingKey
	roots  [][]byte
	vaults []cipher.AEAD
}

// NewKeys makes the keys of a new gateway.
func NewKeys() *Keys { return new(Keys).Rotated() }

// Rotated returns keys that seal with a fresh key and still open all that k does.
func (k *Keys) Rotated() *Keys {
	root := make([]byte, keySize)
	rand.Read(root)
	return deriveKeys(append(slices.Clone(k.roots), root))
}

// Newest returns the id of the key that seals new records.
func (k *ReadingKey) Newest() uint64 { return uint64(len(k.ciphers)) }

// ClusterSecret is what the nodes of one cluster prove themselves with.
func (k *Keys) ClusterSecret() []byte { return derive(k.roots[0], "cluster") }

// SignInSecret is what proves a sign-in to the review page. A rotation replaces it.
func (k *Keys) SignInSecret() []byte { return derive(k.roots[len(k.roots)-1], "sign-in") }

// Encode returns the text of the key file.
func (k *Keys) Encode() []byte { return appendKeyLines(nil, rootLabel, k.roots...) }

// Encode returns the text of a reading key's file.
func (k *ReadingKey) Encode() []byte {
	return appendKeyLines(appendKeyLines(nil, pseudonymLabel, k.pseudonym), sealingLabel, k.sealing...)
}

// ParseKeys reads a key file.
func ParseKeys(text []byte) (*Keys, error) {
	keys, err := parseKeyLines(text)
	if err != nil {
		return nil, err
	}
	if len(keys[rootLabel]) == 0 {
		return nil, errors.New("it holds no root key; a gateway needs its key file, not a reading key")
	}
	return deriveKeys(keys[rootLabel]), nil
}

// ParseReadingKey reads a reading key's file, or takes the reading key from a key file.
func ParseReadingKey(text []byte) (*ReadingKey, error) {
	keys, err := parseKeyLines(text)
	switch {
	case err != nil:
		return nil, err
	case len(keys[rootLabel]) > 0:
		return &deriveKeys(keys[rootLabel]).ReadingKey, nil
	case len(keys[pseudonymLabel]) != 1 || len(keys[sealingLabel]) == 0:
		return nil, errors.New("it is neither a key file nor a whole reading key")
	}
	k := &ReadingKey{pseudonym: keys[pseudonymLabel][0]}
	for _, key := range keys[sealingLabel] {
		k.addSealing(key)
	}
	return k, nil
}

func deriveKeys(roots [][]byte) *Keys {
	k := &Keys{roots: roots, ReadingKey: ReadingKey{pseudonym: derive(roots[0], "stand-in")}}
	for _, root := range roots {
		k.addSealing(derive(root, "sealing"))
		k.vaults = append(k.vaults, must(chacha20poly1305.NewX(derive(root, "vault"))))
	}
	return k
}

func (k *ReadingKey) addSealing(key []byte) {
	k.sealing = append(k.sealing, key)
	k.ciphers = append(k.ciphers, must(chacha20poly1305.NewX(key)))
}

func derive(root []byte, purpose string) []byte {
	return must(hkdf.Key(sha256.New, root, nil, "inturn "+purpose+" v1", keySize))
}

func appendKeyLines(b []byte, label string, keys ...[]byte) []byte {
	for _, key := range keys {
		b = fmt.Appendf(b, "%s %s\n", label, base64.StdEncoding.EncodeToString(key))
	}
	return b
}

// parseKeyLines returns a file's keys by label. Its errors never quote the file.
func parseKeyLines(text []byte) (map[string][][]byte, error) {
	keys := map[string][][]byte{}
	for i, line := range strings.Split(strings.TrimPrefix(string(text), "\ufeff"), "\n") {
		line = strings.TrimSpace(line)
		if line == "" || line[0] == '#' {
			continue
		}
		label, encoded, _ := strings.Cut(line, " ")
		key, err := base64.StdEncoding.DecodeString(strings.TrimSpace(encoded))
		if err != nil || len(key) != keySize || !slices.Contains([]string{rootLabel, pseudonymLabel, sealingLabel}, label) {
			return nil, fmt.Errorf("line %d is not an inturn key; put back an unedited copy of the file", i+1)
		}
		keys[label] = append(keys[label], key)
	}
	return keys, nil
}

// must is for calls that fail only on a key of the wrong size.
func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}
