package cluster

import (
	"crypto/tls"
	"errors"
	"net"
	"testing"

	"github.com/inturn-gateway/inturn/events"
)

func TestOnlyHoldersOfTheKeyFileMeet(t *testing.T) {
	meshOf := func(keys *events.Keys) *mesh {
		m, err := newMesh(keys, nil)
		if err != nil {
			t.Fatal(err)
		}
		return m
	}
	keys := events.NewKeys()
	listener, err := net.Listen("tcp", loopback+":0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	host, admitted := meshOf(keys), make(chan bool, 1)
	go Accept(listener, func(raw net.Conn) {
		defer raw.Close()
		_, wanted, err := host.greet(t.Context(), raw)
		admitted <- err == nil && wanted == statusService
	})

	unproven := meshOf(keys)
	unproven.tls.Certificates = []tls.Certificate{}
	for name, guest := range map[string]struct {
		*mesh
		admitted bool
		told     error
	}{
		"the same file":  {meshOf(keys), true, nil},
		"a rotated file": {meshOf(keys.Rotated()), true, nil},
		"another file":   {meshOf(events.NewKeys()), false, errOtherKey},
		"no certificate": {unproven, false, nil},
	} {
		conn, err := guest.dial(t.Context(), listener.Addr().String(), statusService)
		if got := <-admitted; got != guest.admitted || guest.told != nil && !errors.Is(err, guest.told) {
			t.Errorf("%s: admitted is %t, and the guest heard %v", name, got, err)
		}
		if err == nil {
			conn.Close()
		}
	}
}
