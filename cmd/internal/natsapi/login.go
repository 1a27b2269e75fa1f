package natsapi

import (
	"cmp"
	"crypto/subtle"
	"errors"
	"fmt"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/access"
	"github.com/inturn-gateway/inturn/lanes/gateway"
)

// principal is whom an account belongs to. The account acts with one credential, and ends with it.
type principal struct {
	role       events.Role
	name       string
	credential string
}

// authenticator is the NATS server's server.Authentication.
type authenticator struct{ *Server }

// Check puts a client into its principal's account.
func (s authenticator) Check(client server.ClientAuthentication) bool {
	login := client.GetOpts()
	if subtle.ConstantTimeCompare([]byte(login.Password), []byte(s.password)) == 1 {
		account, err := s.broker.LookupAccount(login.Username)
		if err == nil {
			client.RegisterUser(&server.User{Account: account})
		}
		return err == nil
	}

	select {
	case <-s.serving:
	case <-s.ctx.Done():
		return false
	}
	who, err := s.gw.Authenticate(cmp.Or(login.Password, login.Token))
	if err != nil || login.Username != "" && login.Username != who.Name {
		s.options.Logger.Debug("refused a NATS login: the user must be a name, and the password its token", "from", client.RemoteAddress())
		return false
	}
	if err := s.admit(client, who); err != nil {
		s.options.Logger.Warn("cannot serve a NATS client", "name", who.Name, "error", err)
		return false
	}
	return true
}

func (s *Server) admit(client server.ClientAuthentication, who gateway.Caller) error {
	t, err := s.tenantOf(who)
	if err != nil {
		return err
	}
	watches := s.gw.Authorize(who, access.Changes) == nil
	client.RegisterUser(&server.User{Username: who.Name, Account: t.account, Permissions: permissions(watches)})
	// A revocation from here on finds the client in the account. One before this may have missed it.
	if t.ended() {
		return errors.New("its token was revoked, or the gateway is stopping")
	}
	if watches {
		return t.followCards()
	}
	return nil
}

// permissions are not what keeps clients apart. They turn a mistake into an error, where an account
// alone would give silence, and they keep an agent's requests from piling up at its own subscribers.
func permissions(watches bool) *server.Permissions {
	p := &server.Permissions{Publish: &server.SubjectPermission{Allow: []string{subjectPrefix + "*", "$SRV.>"}}}
	if !watches {
		p.Subscribe = &server.SubjectPermission{Deny: []string{cardsPrefix + ">", subjectPrefix + "*", "$SRV.>"}}
	}
	return p
}

func (s *Server) tenantOf(who gateway.Caller) (*tenant, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.ctx.Err(); err != nil {
		return nil, err
	}
	key := principal{who.Role, who.Name, who.Credential()}
	if t := s.tenants[key]; t != nil && !t.ended() {
		return t, nil
	}
	// The server cannot remove an account, and a name may be given to someone else after a revocation.
	s.opened++
	t, err := s.openTenant(fmt.Sprintf("%s-%d", who.Name, s.opened), who)
	if err != nil {
		return nil, err
	}
	s.tenants[key] = t
	s.running.Go(t.run)
	return t, nil
}
