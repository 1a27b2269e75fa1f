package postgres

import (
	"crypto/x509"
	"time"

	"github.com/inturn-gateway/inturn/channels"
	"github.com/inturn-gateway/inturn/channels/socket"
	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/config/secret"
	"github.com/inturn-gateway/inturn/lanes/config/yamlfile"
)

// targetKeys are the keys of a PostgreSQL target in inturn.yaml.
type targetKeys struct {
	Postgres       string          `json:"postgres,omitzero" jsonschema:"A PostgreSQL target: postgres://user@host[:port]/database."`
	Credential     credential      `json:"credential,omitzero" jsonschema:"What the gateway adds to each call." local:"true"`
	ReadCredential *readCredential `json:"read_credential,omitzero" jsonschema:"The database user for every select. Without it, each needs approval."`
	CA             string          `json:"ca,omitzero" jsonschema:"PEM file of the only authorities to trust." local:"true"`
}

type credential struct {
	Password *secret.Source `json:"password,omitzero" jsonschema:"The password of the database user in the URL."`
}

type readCredential struct {
	User     string         `json:"user" jsonschema:"A database user who can only read."`
	Password *secret.Source `json:"password,omitzero" jsonschema:"That user's password."`
}

// target is a database, with its actions.
type target struct {
	address address
	keys    targetKeys
	ca      string
	actions map[string]*channels.Action // by pattern
}

// ReadTarget implements [channels.Channel].
func (Channel) ReadTarget(_ string, at *yamlfile.Rest, policy *events.Policy) channels.Target {
	t := &target{actions: map[string]*channels.Action{}}
	if !at.Decode(&t.keys) {
		return nil
	}
	var err error
	if t.address, err = parseAddress(t.keys.Postgres); err != nil {
		at.In("postgres").Errorf("%v", err)
		return nil
	}
	if t.address.sslMode == sslDisable {
		at.Refuse("needs TLS, which is off unless the URL ends in ?sslmode=verify-full", "ca")
	}
	policy.Timeout = events.Duration(30 * time.Second)
	t.ca = at.In("ca").ExistingFile(t.keys.CA)
	return t
}

func (*target) Channel() channels.Channel { return Channel{} }

func (t *target) Destination() string { return t.address.String() }

func (t *target) Connect(env channels.Env) (channels.Sender, error) {
	var roots *x509.CertPool
	if t.ca != "" {
		roots = x509.NewCertPool()
		if err := socket.AddAuthorities(roots, t.ca); err != nil {
			return nil, err
		}
	}
	as := func(user string, password *secret.Source) *role {
		a := t.address
		a.user = user
		return newRole(a, roots, func() (string, error) {
			if password == nil {
				return "", nil
			}
			return env.Keys.Secret(*password)
		})
	}
	writer := as(t.address.user, t.keys.Credential.Password)
	cl := &client{writer: writer, reader: writer, keys: env.Keys, resultBytes: env.ResultBytes}
	if reader := t.keys.ReadCredential; reader != nil {
		cl.reader = as(reader.User, reader.Password)
	}
	return cl, nil
}
