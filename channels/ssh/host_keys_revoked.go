package ssh

import (
	"bytes"
	"context"
	"fmt"
	"os/exec"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"
)

// revocations is a RevokedHostKeys file: a list of public keys, or a key revocation list (KRL) as
// ssh-keygen -k writes it. The zero value revokes nothing.
type revocations struct {
	path  string
	isKRL bool
	keys  []ssh.PublicKey
}

// parseRevocations refuses a line that is no key, as ssh does: it may have been meant to revoke one.
func parseRevocations(path, text string) (revocations, error) {
	r := revocations{path: path, isKRL: strings.HasPrefix(text, "SSHKRL\n\x00")}
	if r.isKRL {
		return r, nil
	}
	for i, line := range strings.Split(strings.TrimPrefix(text, "\ufeff"), "\n") {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		key := publicKey(line)
		if key == nil {
			return r, fmt.Errorf("line %d of RevokedHostKeys %s is not a public key; correct or remove it", i+1, path)
		}
		r.keys = append(r.keys, plainKey(key))
	}
	return r, nil
}

// check refuses a revoked key, and a certificate that is revoked itself or by its key or authority.
func (r revocations) check(ctx context.Context, key ssh.PublicKey) error {
	if r.isKRL {
		query := exec.CommandContext(ctx, "ssh-keygen", "-Q", "-f", r.path, "/dev/stdin")
		query.Stdin = bytes.NewReader(ssh.MarshalAuthorizedKey(key))
		said, err := query.CombinedOutput()
		switch {
		case err == nil:
			return nil
		case !bytes.Contains(said, []byte("REVOKED")):
			return fmt.Errorf("ssh-keygen could not check the host key against RevokedHostKeys %s: %w: %s", r.path, err, bytes.TrimSpace(said))
		}
	} else if !slices.ContainsFunc(r.keys, func(revoked ssh.PublicKey) bool {
		certificate, certified := key.(*ssh.Certificate)
		return sameKey(revoked, plainKey(key)) || certified && sameKey(revoked, certificate.SignatureKey)
	}) {
		return nil
	}
	return fmt.Errorf("%s %s is revoked by RevokedHostKeys %s", key.Type(), ssh.FingerprintSHA256(plainKey(key)), r.path)
}
