package config

import (
	"cmp"
	"net/url"
	"strings"

	"github.com/inturn-gateway/inturn/events"
)

// Target is a remote system. Exactly one of URL and SSH is set.
type Target struct {
	Name        string
	Description string
	// Destination is the base URL without a trailing slash, or ssh://user@host:port. An HTTP call
	// goes to Destination + Call.Path.
	Destination string
	Unmatched   events.Approval // Ask or Deny
	Credential  Credential

	URL *url.URL
	CA  string // a PEM file of the only authorities to trust; empty: the system's

	// SSH lists the hops in the order of dialling: jump hosts first, the target itself last.
	SSH []Hop
	// StreamStdin starts a command at once, and not only when all of its stdin is on the host.
	StreamStdin bool

	rules        rules    // for a call that matches no action
	routes       []*route // the most specific first
	denials      []*route
	encodedSlash bool
	endsInSlash  bool // the url as it was written
}

// IsSSH reports whether the target takes commands and not HTTP requests.
func (t *Target) IsSSH() bool { return len(t.SSH) > 0 }

// readLane is where the target's reads take their tickets.
func (t *Target) readLane() string { return "_read-" + t.Name }

func (t *Target) channel() string {
	if t.IsSSH() {
		return "ssh"
	}
	return "http"
}

func (at place) target(name string, file *targetFile, sshConfig string) *Target {
	at.name(name)
	t := &Target{
		Name:         name,
		Description:  file.Description,
		Unmatched:    cmp.Or(events.Approval(file.Unmatched), events.Ask),
		Credential:   file.Credential,
		encodedSlash: file.AllowEncodedSlash,
	}
	switch {
	case (file.URL == "") == (file.SSH == ""):
		at.errorf("give either url (https://host) or ssh (user@host)")
		return nil
	case file.SSH != "":
		at.refuse("is for HTTP targets", "ca", "allow_cleartext", "allow_encoded_slash")
		t.SSH = at.hops(file, cmp.Or(file.SSHConfig, sshConfig))
		t.StreamStdin = file.Stdin == "stream"
		last := t.SSH[len(t.SSH)-1]
		t.Destination = "ssh://" + last.User + "@" + last.Address
	default:
		at.refuse("is for SSH targets", "known_hosts", "ssh_config", "stdin")
		at.httpTarget(t, file)
	}
	t.rules = at.rules(t, defaultRules(t), &file.rulesFile)
	return t
}

func (at place) httpTarget(t *Target, file *targetFile) {
	t.CA = at.in("ca").existingFile(file.CA)
	t.Destination, t.endsInSlash = strings.TrimRight(file.URL, "/"), strings.HasSuffix(file.URL, "/")
	if t.URL = at.in("url").baseURL(t.Destination); t.URL == nil {
		return
	}
	at.in("credential").httpCredential(&t.Credential, file.AllowCleartext)
	if t.URL.Scheme == "http" {
		at.refuse("needs an https:// url", "ca")
		at.in("credential").refuse("needs an https:// url", "client_cert")
	}
	if t.Credential.header() != "" && !file.AllowCleartext {
		at.in("url").confidential(t.URL)
	}
}
