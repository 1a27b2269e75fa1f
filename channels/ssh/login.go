package ssh

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"slices"

	"golang.org/x/crypto/ssh"
)

// login is what it takes to reach a host: the keys to offer and to expect at each hop.
type login struct {
	sources []hopSource
	hops    []hopLogin
}

type hopLogin struct {
	Hop
	signers    []ssh.Signer // of the target's credential
	identities identities
	hostKeys   *hostKeys
	transport  ssh.Config
}

// hopSource is the text that a hopLogin is made from.
type hopSource struct {
	keys         []keySource
	identities   []identitySource
	certificates []string
	knownHosts   []string
	revoked      string
}

type keySource struct{ key, passphrase, certificate string }

// login reads the keys and known hosts afresh. While they stay the same it returns the same login,
// which saves unlocking keys and tells which connections may still be used.
func (c *client) login() (*login, error) {
	fresh := &login{}
	for _, hop := range c.hops {
		source, err := c.readHop(hop)
		if err != nil {
			return nil, err
		}
		fresh.sources = append(fresh.sources, source)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.lastLogin != nil && slices.EqualFunc(c.lastLogin.sources, fresh.sources, hopSource.equal) {
		return c.lastLogin, nil
	}
	for i, hop := range c.hops {
		parsed, err := fresh.sources[i].parse(hop)
		if err != nil {
			return nil, err
		}
		fresh.hops = append(fresh.hops, parsed)
	}
	c.lastLogin = fresh
	return fresh, nil
}

func (s hopSource) equal(other hopSource) bool {
	return slices.Equal(s.keys, other.keys) && slices.Equal(s.identities, other.identities) &&
		slices.Equal(s.certificates, other.certificates) && slices.Equal(s.knownHosts, other.knownHosts) && s.revoked == other.revoked
}

func (c *client) readHop(hop Hop) (hopSource, error) {
	var source hopSource
	for _, key := range hop.Keys {
		text, err := c.readKey(key)
		if err != nil {
			return source, err
		}
		source.keys = append(source.keys, text)
	}
	for _, path := range hop.Identities {
		source.identities = append(source.identities, c.readIdentity(path))
	}
	for _, path := range hop.Certificates {
		source.certificates = append(source.certificates, readOptional(path))
	}
	if hop.RevokedHostKeys != "" {
		text, err := os.ReadFile(hop.RevokedHostKeys)
		if err != nil {
			return source, fmt.Errorf("read RevokedHostKeys: %w", err)
		}
		source.revoked = string(text)
	}
	for _, path := range hop.KnownHosts {
		text, err := os.ReadFile(path)
		if err != nil {
			return source, fmt.Errorf("read known_hosts: %w", err)
		}
		source.knownHosts = append(source.knownHosts, string(text))
	}
	return source, nil
}

func (c *client) readKey(key Key) (source keySource, err error) {
	if source.key, err = c.keys.Secret(key.Key); err != nil {
		return source, err
	}
	if key.Passphrase != nil {
		if source.passphrase, err = c.keys.Secret(*key.Passphrase); err != nil {
			return source, err
		}
	}
	if key.Certificate != "" {
		text, err := os.ReadFile(key.Certificate)
		if err != nil {
			return source, fmt.Errorf("read the SSH certificate: %w", err)
		}
		source.certificate = string(bytes.TrimPrefix(text, []byte("\ufeff")))
	}
	return source, nil
}

func (s hopSource) parse(hop Hop) (parsed hopLogin, err error) {
	parsed.Hop = hop
	for i, key := range hop.Keys {
		signers, err := s.keys[i].signers(key)
		if err != nil {
			return parsed, err
		}
		parsed.signers = append(parsed.signers, signers...)
	}
	parsed.identities = parseIdentities(hop, s.identities, s.certificates)
	if parsed.transport, err = transportAlgorithms(hop.Algorithms); err != nil {
		return parsed, err
	}
	parsed.hostKeys, err = newHostKeys(hop, s.knownHosts, s.revoked)
	return parsed, err
}

// signers returns the key's certificate, if it has one, and then the key.
func (s keySource) signers(key Key) ([]ssh.Signer, error) {
	signer, err := ssh.ParsePrivateKey([]byte(s.key))
	if _, locked := errors.AsType[*ssh.PassphraseMissingError](err); locked {
		if s.passphrase == "" {
			return nil, fmt.Errorf("the SSH key in %s is encrypted; give the credential a passphrase", key.Key)
		}
		if signer, err = ssh.ParsePrivateKeyWithPassphrase([]byte(s.key), []byte(s.passphrase)); err != nil {
			return nil, fmt.Errorf("the passphrase in %s does not unlock the SSH key in %s: %w", key.Passphrase, key.Key, err)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("%s must hold a private key as ssh-keygen writes it: %w", key.Key, err)
	}
	if key.Certificate == "" {
		return []ssh.Signer{signer}, nil
	}
	public, _, _, _, _ := ssh.ParseAuthorizedKey([]byte(s.certificate))
	certificate, ok := public.(*ssh.Certificate)
	if !ok {
		return nil, fmt.Errorf("%s is not an OpenSSH certificate; its name usually ends in -cert.pub", key.Certificate)
	}
	certified, err := ssh.NewCertSigner(certificate, signer)
	if err != nil {
		return nil, fmt.Errorf("%s is not the certificate of the key in %s: %w", key.Certificate, key.Key, err)
	}
	return []ssh.Signer{certified, signer}, nil
}
