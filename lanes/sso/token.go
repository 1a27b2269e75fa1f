package sso

import (
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"golang.org/x/crypto/chacha20poly1305"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/access"
)

// tokenPrefix tells a sign-in's token from others.
const tokenPrefix = "inturn-sso."

// sealed is what a sign-in's token holds. The provider's grant travels in it, so the gateway stores
// none, and a sign-in outlasts a restart and a takeover.
type sealed struct {
	events.SignIn
	Key     string `json:"key"`
	Issuer  string `json:"issuer"`
	Subject string `json:"subject"`
	Source  source `json:"source,omitzero"`
	Grant   grant  `json:"grant"`
}

// IsToken reports whether a token is that of a sign-in.
func IsToken(token string) bool { return strings.HasPrefix(token, tokenPrefix) }

func (s *Service) cipher() (cipher.AEAD, error) {
	key, err := hkdf.Key(sha256.New, s.opts.Secret(), nil, "inturn sso v1", chacha20poly1305.KeySize)
	if err != nil {
		return nil, err
	}
	return chacha20poly1305.NewX(key)
}

// Token returns a token for the sign-in that opens only together with binding, such as a cookie.
func (in *SignIn) Token(binding string) (string, error) {
	aead, err := in.service.cipher()
	if err != nil {
		return "", err
	}
	content, err := json.Marshal(in.sealed)
	nonce := make([]byte, aead.NonceSize())
	_, _ = rand.Read(nonce) // it never fails
	return tokenPrefix + base64.RawURLEncoding.EncodeToString(aead.Seal(nonce, nonce, content, []byte(binding))), err
}

// Open returns the sign-in that a token stands for. It does not check it.
func (s *Service) Open(token, binding string) (*SignIn, error) {
	aead, err := s.cipher()
	if err != nil {
		return nil, err
	}
	raw, err := base64.RawURLEncoding.DecodeString(strings.TrimPrefix(token, tokenPrefix))
	if err != nil || len(raw) < aead.NonceSize() {
		return nil, access.ErrNoToken
	}
	var content sealed
	plain, err := aead.Open(nil, raw[:aead.NonceSize()], raw[aead.NonceSize():], []byte(binding))
	if err != nil || json.Unmarshal(plain, &content) != nil || !s.opts.Now().Before(content.Until) {
		return nil, errEnded
	}
	return s.keep(&content, time.Time{}), nil
}
