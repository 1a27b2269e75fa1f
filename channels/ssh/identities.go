package ssh

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"slices"

	"golang.org/x/crypto/ssh"

	"github.com/inturn-gateway/inturn/lanes/config/secret"
)

// identitySource is the text of an IdentityFile and of the files that ssh looks for beside it. As
// in ssh, a file that cannot be read is passed over.
type identitySource struct{ key, public, certificate string }

func (c *client) readIdentity(path string) identitySource {
	key, _ := c.keys.Public(secret.Source{File: path})
	if publicKey(key) == nil && key != "" {
		c.keys.Remember(key)
	}
	return identitySource{key: key, public: readOptional(path + ".pub"), certificate: readOptional(path + "-cert.pub")}
}

func readOptional(path string) string {
	text, _ := os.ReadFile(path)
	return string(bytes.TrimPrefix(text, []byte("\ufeff")))
}

// publicKey returns the key or certificate in the text of a .pub file, or nil.
func publicKey(text string) ssh.PublicKey {
	key, _, _, _, _ := ssh.ParseAuthorizedKey([]byte(text))
	return key
}

// identities are the keys that the ssh config names. The private half of each is in its file, or
// else in the agent.
type identities struct {
	named    []ssh.PublicKey // keys and certificates, in the order in which ssh offers them
	unlocked []ssh.Signer
	problem  error // why a file gave no private key
}

func parseIdentities(hop Hop, sources []identitySource, certificates []string) identities {
	var ids identities
	name := func(key ssh.PublicKey) {
		if key != nil {
			ids.named = append(ids.named, key)
		}
	}
	for _, text := range certificates {
		name(publicKey(text))
	}
	for i, source := range sources {
		signer, err := ssh.ParsePrivateKey([]byte(source.key))
		locked, isLocked := errors.AsType[*ssh.PassphraseMissingError](err)
		switch {
		case err == nil:
			ids.unlocked = append(ids.unlocked, signer)
			name(signer.PublicKey())
		case isLocked && locked.PublicKey != nil:
			name(locked.PublicKey)
		default:
			name(publicKey(source.key + "\n" + source.public))
		}
		if err != nil {
			ids.problem = fmt.Errorf("the IdentityFile %s gives no private key (%w); add the key to ssh-agent, or give the target a credential",
				hop.Identities[i], err)
		}
		if len(certificates) == 0 {
			name(publicKey(source.certificate))
		}
	}
	return ids
}

// offer orders keys as ssh does, since a host may give each key other rights: the named ones that
// the agent holds, then the agent's others unless only named ones are wanted, then the rest.
func (ids identities) offer(held []ssh.Signer, namedOnly bool) []ssh.Signer {
	var first, others, last []ssh.Signer
	for _, signer := range held {
		if slices.ContainsFunc(ids.named, func(key ssh.PublicKey) bool { return sameKey(key, signer.PublicKey()) }) {
			first = append(first, signer)
		} else if !namedOnly {
			others = append(others, signer)
		}
	}
	for _, key := range ids.named {
		if signerOf(key, held) != nil {
			continue
		}
		signer := signerOf(plainKey(key), slices.Concat(ids.unlocked, held))
		if certificate, ok := key.(*ssh.Certificate); ok && signer != nil {
			signer, _ = ssh.NewCertSigner(certificate, signer) // fails only for another key's signer
		}
		if signer != nil {
			last = append(last, signer)
		}
	}
	return slices.Concat(first, others, last)
}

func signerOf(key ssh.PublicKey, signers []ssh.Signer) ssh.Signer {
	if i := slices.IndexFunc(signers, func(s ssh.Signer) bool { return sameKey(key, s.PublicKey()) }); i >= 0 {
		return signers[i]
	}
	return nil
}

func sameKey(a, b ssh.PublicKey) bool { return bytes.Equal(a.Marshal(), b.Marshal()) }

// plainKey returns the key that a certificate is for, or key itself.
func plainKey(key ssh.PublicKey) ssh.PublicKey {
	parsed, err := ssh.ParsePublicKey(key.Marshal()) // An agent's keys are opaque until then.
	if err != nil {
		return key
	}
	if certificate, ok := parsed.(*ssh.Certificate); ok {
		return certificate.Key
	}
	return parsed
}
