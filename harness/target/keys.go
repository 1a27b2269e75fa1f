package target

import (
	"crypto/ed25519"
	"encoding/pem"
	"os"
	"path/filepath"

	"golang.org/x/crypto/ssh"
)

// newKey generates an Ed25519 key, and returns it also in OpenSSH's file format.
func newKey() (ssh.Signer, []byte, error) {
	_, private, err := ed25519.GenerateKey(nil)
	if err != nil {
		return nil, nil, err
	}
	block, err := ssh.MarshalPrivateKey(private, "")
	if err != nil {
		return nil, nil, err
	}
	signer, err := ssh.NewSignerFromKey(private)
	return signer, pem.EncodeToMemory(block), err
}

// WriteFiles writes ClientKey and KnownHosts to the files id_ed25519 and known_hosts in dir, and
// returns their paths for use in a configuration.
func (t *SSH) WriteFiles(dir string) (key, knownHosts string, err error) {
	key, knownHosts = filepath.Join(dir, "id_ed25519"), filepath.Join(dir, "known_hosts")
	if err := os.WriteFile(key, t.ClientKey, 0o600); err != nil {
		return "", "", err
	}
	return key, knownHosts, os.WriteFile(knownHosts, []byte(t.KnownHosts), 0o600)
}
