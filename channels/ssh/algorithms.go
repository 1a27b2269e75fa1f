package ssh

import (
	"crypto/rsa"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"
)

// transportAlgorithms returns those of the ssh config's algorithms that x/crypto/ssh implements.
func transportAlgorithms(allowed Algorithms) (ssh.Config, error) {
	c := ssh.Config{Ciphers: allowed.Ciphers, KeyExchanges: allowed.KeyExchanges, MACs: allowed.MACs}
	c.SetDefaults() // drops the unknown ones
	for setting, usable := range map[string][]string{"Ciphers": c.Ciphers, "KexAlgorithms": c.KeyExchanges, "MACs": c.MACs} {
		if len(usable) == 0 {
			return c, fmt.Errorf("inturn has none of the ssh config's %s; allow another", setting)
		}
	}
	return c, nil
}

// hostKeyAlgorithms returns the algorithms by which a host may prove itself, certificates first.
func hostKeyAlgorithms(allowed Algorithms) []string {
	if allowed.HostKeys == nil {
		return ssh.SupportedAlgorithms().HostKeys
	}
	return slices.DeleteFunc(slices.Concat(ssh.SupportedAlgorithms().HostKeys, ssh.InsecureAlgorithms().HostKeys),
		func(algorithm string) bool { return !slices.Contains(allowed.HostKeys, algorithm) })
}

// acceptedSigners keeps what PubkeyAcceptedAlgorithms and RequiredRSASize allow.
func acceptedSigners(signers []ssh.Signer, allowed Algorithms) []ssh.Signer {
	if allowed.UserKeys == nil {
		return signers
	}
	const certified = "-cert-v01@openssh.com"
	var accepted []ssh.Signer
	for _, signer := range signers {
		kind := signer.PublicKey().Type()
		var algorithms []string
		for _, algorithm := range allowed.UserKeys {
			if keyType(algorithm) == kind {
				algorithms = append(algorithms, strings.TrimSuffix(algorithm, certified))
			}
		}
		if len(algorithms) == 0 || isShortRSA(signer.PublicKey(), allowed) {
			continue
		}
		// Only an RSA key has several algorithms to choose from.
		if choosing, ok := signer.(ssh.AlgorithmSigner); ok && strings.HasPrefix(kind, ssh.KeyAlgoRSA) {
			signer, _ = ssh.NewSignerWithAlgorithms(choosing, algorithms) // fails only for another type's algorithms
		}
		accepted = append(accepted, signer)
	}
	return accepted
}

// keyType returns the type of key or certificate that signs with an algorithm.
func keyType(algorithm string) string {
	switch algorithm {
	case ssh.KeyAlgoRSASHA256, ssh.KeyAlgoRSASHA512:
		return ssh.KeyAlgoRSA
	case ssh.CertAlgoRSASHA256v01, ssh.CertAlgoRSASHA512v01:
		return ssh.CertAlgoRSAv01
	default:
		return algorithm
	}
}

func isShortRSA(key ssh.PublicKey, allowed Algorithms) bool {
	wrapper, ok := plainKey(key).(ssh.CryptoPublicKey)
	if !ok {
		return false
	}
	public, ok := wrapper.CryptoPublicKey().(*rsa.PublicKey)
	return ok && public.N.BitLen() < allowed.MinRSABits
}
