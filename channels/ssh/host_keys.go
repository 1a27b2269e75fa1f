package ssh

import (
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"
)

// hostKeys is what the known_hosts files and the ssh config say about one host.
type hostKeys struct {
	hop     Hop
	revoked revocations
	verify  ssh.HostKeyCallback
	known   []knownhosts.KnownKey
	// algorithms asks for a kind of key that is known. Left to choose, a host with several keys may
	// show another, which would look like a mismatch.
	algorithms []string
}

// newHostKeys takes the text of each of the hop's files too, since package knownhosts does not tell
// an authority's line from a host's.
func newHostKeys(hop Hop, texts []string, revokedText string) (*hostKeys, error) {
	revoked, err := parseRevocations(hop.RevokedHostKeys, revokedText)
	if err != nil {
		return nil, err
	}
	verify, err := knownhosts.New(hop.KnownHosts...)
	if err != nil {
		return nil, err
	}
	// The complaint about a key that no host has lists those that this host may have.
	nobody, err := ssh.NewPublicKey(make(ed25519.PublicKey, ed25519.PublicKeySize))
	if err != nil {
		return nil, err
	}
	complaint, ok := errors.AsType[*knownhosts.KeyError](verify(hop.HostKeyName, &net.TCPAddr{}, nobody))
	if !ok || len(complaint.Want) == 0 {
		return nil, unknownHost(hop, texts)
	}

	h := &hostKeys{hop: hop, revoked: revoked, verify: verify, known: complaint.Want}
	for _, algorithm := range hostKeyAlgorithms(hop.Algorithms) {
		if slices.ContainsFunc(h.known, func(known knownhosts.KnownKey) bool {
			if isAuthority(texts[slices.Index(hop.KnownHosts, known.Filename)], known.Line) {
				return strings.Contains(algorithm, "-cert-")
			}
			return known.Key.Type() == keyType(algorithm)
		}) {
			h.algorithms = append(h.algorithms, algorithm)
		}
	}
	if len(h.algorithms) == 0 {
		return nil, fmt.Errorf("the host key at %s:%d is of no kind that inturn and the ssh config's HostKeyAlgorithms both allow; add another key of the host",
			h.known[0].Filename, h.known[0].Line)
	}
	return h, nil
}

func isAuthority(knownHosts string, line int) bool {
	lines := strings.Split(knownHosts, "\n")
	return line <= len(lines) && strings.HasPrefix(strings.TrimSpace(lines[line-1]), "@cert-authority")
}

func unknownHost(hop Hop, texts []string) error {
	name := knownhosts.Normalize(hop.HostKeyName)
	if i := slices.IndexFunc(texts, func(text string) bool { return strings.HasPrefix(text, "\ufeff") }); i >= 0 {
		return fmt.Errorf("the host key of %s is unknown, and %s starts with a byte order mark that hides its first line; remove the mark",
			name, hop.KnownHosts[i])
	}
	host, port, _ := net.SplitHostPort(hop.Address)
	return fmt.Errorf("the host key of %s is not in known_hosts %v, and inturn trusts no other, whatever StrictHostKeyChecking says; "+
		"add the line that `ssh-keyscan -p %s %s` prints, once you have checked it",
		name, hop.KnownHosts, port, host)
}

func (h *hostKeys) check(ctx context.Context, remote net.Addr, key ssh.PublicKey) error {
	err := h.revoked.check(ctx, key)
	if err == nil {
		err = h.verify(h.hop.HostKeyName, remote, key)
	}
	if _, mismatch := errors.AsType[*knownhosts.KeyError](err); mismatch {
		return fmt.Errorf("host key mismatch: the host showed %s %s, which is not the key at %s:%d; if it was changed on purpose, replace that line",
			key.Type(), ssh.FingerprintSHA256(key), h.known[0].Filename, h.known[0].Line)
	}
	if err == nil {
		err = h.checkSettings(remote, key)
	}
	if err != nil {
		return fmt.Errorf("host key refused: %w", err)
	}
	return nil
}

// checkSettings applies the ssh config's further conditions to a key that is known.
func (h *hostKeys) checkSettings(remote net.Addr, key ssh.PublicKey) error {
	allowed := h.hop.Algorithms
	if isShortRSA(key, allowed) {
		return fmt.Errorf("it is shorter than the ssh config's RequiredRSASize of %d bits", allowed.MinRSABits)
	}
	if certificate, ok := key.(*ssh.Certificate); ok {
		if signed := certificate.Signature.Format; allowed.Authorities != nil && !slices.Contains(allowed.Authorities, signed) {
			return fmt.Errorf("its certificate is signed with %s, which the ssh config's CASignatureAlgorithms lacks", signed)
		}
		return nil
	}
	// Like ssh, this checks no loopback address, and none that only a jump host knows.
	if tcp, ok := remote.(*net.TCPAddr); ok && h.hop.CheckHostIP && tcp.IP.IsGlobalUnicast() {
		if other, ok := errors.AsType[*knownhosts.KeyError](h.verify(tcp.String(), remote, key)); ok {
			for _, known := range other.Want {
				if known.Key.Type() == key.Type() {
					return fmt.Errorf("the ssh config sets CheckHostIP, and %s:%d has another key for %s", known.Filename, known.Line, tcp.IP)
				}
			}
		}
	}
	return nil
}

// explain names a mismatch in which the host has no key of any known kind.
func (h *hostKeys) explain(err error) error {
	if failure, ok := errors.AsType[*ssh.AlgorithmNegotiationError](err); ok && failure.What == "host key" {
		return fmt.Errorf("host key mismatch: the host has no key of the kind at %s:%d: %w", h.known[0].Filename, h.known[0].Line, err)
	}
	return err
}
