// Package secret reads secrets from where a configuration says they are kept.
package secret

import (
	"bytes"
	"errors"
	"fmt"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Source says where a secret is kept. Exactly one field is set. It never holds the value, so a
// configuration is safe to print.
type Source struct {
	Env   string `json:"env,omitzero" jsonschema:"An environment variable of inturn serve."`
	File  string `json:"file,omitzero" jsonschema:"A file, read at each use."`
	Vault string `json:"vault,omitzero" jsonschema:"A name given to inturn secret set."`
}

// Vault returns a secret that a reviewer stored in the gateway.
type Vault func(name string) ([]byte, error)

// Value reads the secret afresh, without the byte order mark and the surrounding line breaks that
// editors and shells add. The vault may be nil when no gateway is running.
func (s Source) Value(vault Vault) ([]byte, error) {
	value, err := s.read(vault)
	if err != nil {
		return nil, err
	}
	value = bytes.Trim(value, "\r\n")
	if len(value) == 0 {
		return nil, fmt.Errorf("%s is empty; put the secret in it", s)
	}
	return value, nil
}

// ErrNoVault is why a secret in the vault cannot be read without a running gateway.
var ErrNoVault = errors.New("only a running gateway can open the vault")

func (s Source) read(vault Vault) ([]byte, error) {
	switch {
	case s.Env != "":
		value, ok := os.LookupEnv(s.Env)
		if !ok {
			return nil, fmt.Errorf("%s is not set; export it where inturn serve runs", s)
		}
		return []byte(value), nil
	case s.File != "":
		value, err := readText(s.File)
		if err != nil {
			return nil, fmt.Errorf("%w; put the secret in that file, readable by the user who runs inturn serve", err)
		}
		return value, nil
	case vault == nil:
		return nil, fmt.Errorf("%s: %w", s, ErrNoVault)
	default:
		return vault(s.Vault)
	}
}

// String names the place where the secret is kept.
func (s Source) String() string {
	switch {
	case s.Env != "":
		return "environment variable " + s.Env
	case s.File != "":
		return "file " + s.File
	default:
		return "vault entry " + s.Vault
	}
}

// readText heeds a byte order mark and drops it.
func readText(path string) ([]byte, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return text, err
}
