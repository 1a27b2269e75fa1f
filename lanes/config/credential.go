package config

import "net/http"

// Credential is how the gateway proves itself to a target. An HTTP target has at most one of
// Bearer, Basic, Header, OAuth2 and AWS, and may add ClientCert. The SSH fields are already merged
// into the target's hops.
type Credential struct {
	Bearer     *Secret     `json:"bearer,omitzero" jsonschema:"A token sent as Authorization: Bearer."`
	Basic      *Basic      `json:"basic,omitzero" jsonschema:"HTTP basic authentication."`
	Header     *Header     `json:"header,omitzero" jsonschema:"A secret sent in any header."`
	OAuth2     *OAuth2     `json:"oauth2,omitzero" jsonschema:"OAuth2 client credentials."`
	AWS        *AWS        `json:"aws,omitzero" jsonschema:"AWS Signature Version 4."`
	ClientCert *ClientCert `json:"client_cert,omitzero" jsonschema:"A TLS client certificate."`

	SSHKey      *Secret `json:"ssh_key,omitzero" jsonschema:"An SSH private key."`
	Passphrase  *Secret `json:"passphrase,omitzero" jsonschema:"The passphrase of ssh_key."`
	Certificate string  `json:"certificate,omitzero" jsonschema:"File with the OpenSSH certificate of ssh_key."`
	SSHAgent    bool    `json:"ssh_agent,omitzero" jsonschema:"Use the keys of the agent at SSH_AUTH_SOCK."`
}

// Basic is a user name and a password.
type Basic struct {
	User     string `json:"user"`
	Password Secret `json:"password"`
}

// Header is a secret that is sent as "Name: Prefix + Value".
type Header struct {
	Name   string `json:"name"`
	Prefix string `json:"prefix,omitzero" jsonschema:"Text before the secret, with its space."`
	Value  Secret `json:"value"`
}

// OAuth2 is a client that trades its secret for short-lived bearer tokens.
type OAuth2 struct {
	TokenURL     string            `json:"token_url"`
	ClientID     string            `json:"client_id"`
	ClientSecret Secret            `json:"client_secret"`
	Scopes       []string          `json:"scopes,omitzero"`
	Params       map[string]string `json:"params,omitzero" jsonschema:"Further fields of the token request, such as audience."`
}

// AWS is an access key that signs requests to one service in one region.
type AWS struct {
	Region          string  `json:"region"`
	Service         string  `json:"service"`
	AccessKeyID     Secret  `json:"access_key_id"`
	SecretAccessKey Secret  `json:"secret_access_key"`
	SessionToken    *Secret `json:"session_token,omitzero"`
}

// ClientCert is a TLS client certificate and its private key, both PEM.
type ClientCert struct {
	Cert Secret `json:"cert"`
	Key  Secret `json:"key"`
}

// SSHKey is a private key in a form that ssh-keygen writes.
type SSHKey struct {
	Key         Secret
	Passphrase  *Secret
	Certificate string // a file, or empty
}

// header is the canonical name of the header that carries the credential, if there is one.
func (c *Credential) header() string {
	switch {
	case c.Header != nil:
		return http.CanonicalHeaderKey(c.Header.Name)
	case c.Bearer != nil, c.Basic != nil, c.OAuth2 != nil, c.AWS != nil:
		return "Authorization"
	default:
		return ""
	}
}

// sets reports whether the credential gives a value to the header with this canonical name.
func (c *Credential) sets(name string) bool {
	if c.AWS != nil && (name == "X-Amz-Date" || name == "X-Amz-Security-Token" || name == "X-Amz-Content-Sha256") {
		return true
	}
	return sameHeader(name, c.header())
}

func (at place) httpCredential(c *Credential, allowCleartext bool) {
	at.refuse("is for SSH targets", "ssh_key", "passphrase", "certificate", "ssh_agent")
	if count(c.Bearer != nil, c.Basic != nil, c.Header != nil, c.OAuth2 != nil, c.AWS != nil) > 1 {
		at.errorf("keep one of bearer, basic, header, oauth2 and aws")
	}
	if c.Header != nil {
		at.in("header").in("name").headerName(c.Header.Name)
	}
	if c.OAuth2 != nil {
		at := at.in("oauth2").in("token_url")
		if u := at.webURL(c.OAuth2.TokenURL); u != nil && !allowCleartext {
			at.confidential(u)
		}
	}
}

// sshKeys returns the key that the credential names, if any.
func (at place) sshKeys(c *Credential) []SSHKey {
	at.refuse("is for HTTP targets", "bearer", "basic", "header", "oauth2", "aws", "client_cert")
	if c.SSHKey == nil {
		at.refuse("belongs with ssh_key", "passphrase", "certificate")
		return nil
	}
	c.Certificate = at.in("certificate").existingFile(c.Certificate)
	return []SSHKey{{Key: *c.SSHKey, Passphrase: c.Passphrase, Certificate: c.Certificate}}
}
