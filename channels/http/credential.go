package http

import (
	"net/http"

	"github.com/inturn-gateway/inturn/lanes/config/secret"
	"github.com/inturn-gateway/inturn/lanes/config/yamlfile"
)

// Credential is how the gateway proves itself to a target. It has at most one of Bearer, Basic,
// Header, OAuth2 and AWS, and may add ClientCert and Proxy.
type Credential struct {
	Bearer     *secret.Source `json:"bearer,omitzero" jsonschema:"A token sent as Authorization: Bearer."`
	Basic      *Basic         `json:"basic,omitzero" jsonschema:"HTTP basic authentication."`
	Header     *Header        `json:"header,omitzero" jsonschema:"A secret sent in any header."`
	OAuth2     *OAuth2        `json:"oauth2,omitzero" jsonschema:"OAuth2 client credentials."`
	AWS        *AWS           `json:"aws,omitzero" jsonschema:"AWS Signature Version 4."`
	ClientCert *ClientCert    `json:"client_cert,omitzero" jsonschema:"A TLS client certificate."`
	Proxy      *Basic         `json:"proxy,omitzero" jsonschema:"The login at the target's outbound proxy."`
}

// Basic is a user name and a password.
type Basic struct {
	User     string        `json:"user"`
	Password secret.Source `json:"password"`
}

// Header is a secret that is sent as "Name: Prefix + Value".
type Header struct {
	Name   string        `json:"name"`
	Prefix string        `json:"prefix,omitzero" jsonschema:"Text before the secret, with its space."`
	Value  secret.Source `json:"value"`
}

// OAuth2 is a client that trades its secret for short-lived bearer tokens.
type OAuth2 struct {
	TokenURL     string            `json:"token_url"`
	ClientID     string            `json:"client_id"`
	ClientSecret secret.Source     `json:"client_secret"`
	Scopes       []string          `json:"scopes,omitzero"`
	Params       map[string]string `json:"params,omitzero" jsonschema:"Further fields of the token request, such as audience."`
}

// AWS is an access key that signs requests to one service in one region.
type AWS struct {
	Region          string         `json:"region"`
	Service         string         `json:"service"`
	AccessKeyID     secret.Source  `json:"access_key_id"`
	SecretAccessKey secret.Source  `json:"secret_access_key"`
	SessionToken    *secret.Source `json:"session_token,omitzero"`
}

// ClientCert is a TLS client certificate and its private key, both PEM.
type ClientCert struct {
	Cert secret.Source `json:"cert"`
	Key  secret.Source `json:"key"`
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

func (c *Credential) check(at yamlfile.Pos, allowCleartext bool) {
	if yamlfile.Count(c.Bearer != nil, c.Basic != nil, c.Header != nil, c.OAuth2 != nil, c.AWS != nil) > 1 {
		at.Errorf("keep one of bearer, basic, header, oauth2 and aws")
	}
	if c.Header != nil {
		headerName(at.In("header").In("name"), c.Header.Name)
	}
	if c.OAuth2 != nil {
		at := at.In("oauth2").In("token_url")
		if u := at.WebURL(c.OAuth2.TokenURL); u != nil && !allowCleartext {
			at.Confidential(u)
		}
	}
}

// PublicValues implements [channels.PublicValues].
func (t *Target) PublicValues() (public []secret.Source) {
	if aws := t.Credential.AWS; aws != nil {
		public = append(public, aws.AccessKeyID)
	}
	if pair := t.Credential.ClientCert; pair != nil {
		public = append(public, pair.Cert)
	}
	return public
}
