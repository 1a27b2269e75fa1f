package natsapi_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"

	st "github.com/inturn-gateway/inturn/cmd/internal/server/servertest"
	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/api"
)

func TestLoginNeedsTheNamesOwnToken(t *testing.T) {
	g := st.Start(t, "")
	for _, login := range [][2]string{{}, {st.AgentA, "wrong"}, {st.Reviewer, st.Token(st.AgentA)}, {st.Token(st.AgentA), ""}} {
		conn, err := nats.Connect(g.NATS, nats.UserInfo(login[0], login[1]))
		if !errors.Is(err, nats.ErrAuthorization) {
			conn.Close()
			t.Errorf("%q: got %v, want a refusal", login, err)
		}
	}
	if strings.Contains(g.Log(), st.Token(st.AgentA)) {
		t.Error("a token is in the log")
	}
}

func TestClientsSeeOnlyTheirOwn(t *testing.T) {
	g := st.Start(t, "")
	a, b, reviewer := connect(t, g, st.AgentA), connect(t, g, st.AgentB), connect(t, g, st.Reviewer)
	everything, cards := b.subscribe(">"), reviewer.subscribe("inturn.cards.>")

	// B aims the gateway's answer at the reviewer's cards, and writes one itself.
	if err := errors.Join(
		b.PublishRequest("inturn.status", "inturn.cards.release", nil),
		b.Publish("inturn.cards.release", []byte(`{"ref": "forged:1"}`)),
		b.Publish("$JS.API.STREAM.LIST", nil),
	); err != nil {
		t.Fatal(err)
	}
	b.subscribe("inturn.cards.release")
	for _, want := range []string{`Publish to "inturn.cards.release"`, `Publish to "$JS.API.STREAM.LIST"`, `Subscription to "inturn.cards.release"`} {
		st.Await(t, "a refusal of "+want, func() bool { return len(b.complaints) > 0 })
		if err := <-b.complaints; !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want a refusal of %s", err, want)
		}
	}

	ask[api.Ticket](a, "inturn.submit", st.Write)
	if card := st.Decode[api.Ticket](t, reviewer.next(cards).Data); card.Ref != "release:1" {
		t.Errorf("the reviewer's first card is %+v", card)
	}
	ask[api.Ticket](reviewer, "inturn.reject", `{"ref": "release:1"}`)

	if err := b.PublishRequest("inturn.actions", "last", nil); err != nil {
		t.Fatal(err)
	}
	if seen := b.next(everything); seen.Subject != "last" {
		t.Errorf("agent B saw %s: %s", seen.Subject, seen.Data)
	}
}

func TestRevocationDisconnects(t *testing.T) {
	g := st.Start(t, "")
	reviewer := connect(t, g, st.Reviewer)
	login := nats.UserInfo("guest", ask[api.Token](reviewer, "inturn.create-token", `{"name": "guest", "role": "reviewer"}`).Token)
	first, second := connect(t, g, "guest", login), connect(t, g, "guest", login)

	ask[struct{}](reviewer, "inturn.revoke-token", `{"name": "guest"}`)
	st.Await(t, "both connections to close", func() bool { return first.IsClosed() && second.IsClosed() })
	if _, err := nats.Connect(g.NATS, login); !errors.Is(err, nats.ErrAuthorization) {
		t.Errorf("the revoked token: got %v, want a refusal", err)
	}

	login = nats.UserInfo("guest", ask[api.Token](reviewer, "inturn.create-token", `{"name": "guest", "role": "agent"}`).Token)
	if status := ask[api.Status](connect(t, g, "guest", login), "inturn.status", ""); status.Role != events.Agent {
		t.Errorf("the name's next holder has the role %s", status.Role)
	}
}
