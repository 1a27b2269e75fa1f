package natsapi_test

import (
	"errors"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/micro"

	st "github.com/inturn-gateway/inturn/cmd/internal/server/servertest"
	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/harness/target"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/api"
)

// client is a stock connection that keeps what the server complains of.
type client struct {
	*nats.Conn
	t          *testing.T
	complaints chan error
}

func connect(t *testing.T, g *st.Gateway, name string, options ...nats.Option) *client {
	t.Helper()
	c := &client{t: t, complaints: make(chan error, 100)}
	options = append([]nats.Option{
		nats.UserInfo(name, st.Token(name)), nats.NoReconnect(), nats.Timeout(st.Patience),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { c.complaints <- err }),
	}, options...)
	var err error
	if c.Conn, err = nats.Connect(g.NATS, options...); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(c.Close)
	return c
}

func (c *client) request(subject, payload string) *nats.Msg {
	c.t.Helper()
	reply, err := c.RequestMsg(&nats.Msg{Subject: subject, Data: []byte(payload), Header: nats.Header{"inturn-session": {"batch"}}}, st.Patience)
	if err != nil {
		c.t.Fatalf("%s: %v", subject, err)
	}
	return reply
}

func ask[T any](c *client, subject, payload string) T {
	c.t.Helper()
	reply := c.request(subject, payload)
	if reply.Header.Get(micro.ErrorCodeHeader) != "" {
		c.t.Fatalf("%s: %s", subject, reply.Data)
	}
	return st.Decode[T](c.t, reply.Data)
}

func (c *client) subscribe(subject string) *nats.Subscription {
	c.t.Helper()
	subscription, err := c.SubscribeSync(subject)
	if err := errors.Join(err, c.Flush()); err != nil {
		c.t.Fatal(err)
	}
	return subscription
}

func (c *client) next(subscription *nats.Subscription) *nats.Msg {
	c.t.Helper()
	message, err := subscription.NextMsg(st.Patience)
	if err != nil {
		c.t.Fatalf("%s: %v", subscription.Subject, err)
	}
	return message
}

func TestSecondApprovedFirst(t *testing.T) {
	g := st.Start(t, "")
	a, b, reviewer := connect(t, g, st.AgentA), connect(t, g, st.AgentB), connect(t, g, st.Reviewer)
	cards := reviewer.subscribe("inturn.cards.release")
	ask[api.Ticket](a, "inturn.submit", st.Write)
	ask[api.Ticket](b, "inturn.submit", st.Write)

	// A wait under way must not hold up the connection's other requests.
	waiting := b.subscribe(b.NewInbox())
	if err := b.PublishRequest("inturn.wait", waiting.Subject, []byte(`{"ref": "release:2", "wait": "20s"}`)); err != nil {
		t.Fatal(err)
	}
	ask[api.Ticket](reviewer, "inturn.approve", `{"ref": "release:2"}`)
	second := ask[api.Ticket](b, "inturn.wait", `{"ref": "release:2"}`)
	if second.WaitingFor != 1 || second.Caller != st.AgentB || second.Decision.Via != "nats" || second.Session.Name != "batch" {
		t.Errorf("the second ticket is %+v", second)
	}
	if open := ask[api.Cards](reviewer, "inturn.cards", "").Cards; len(open) != 2 || len(g.Target.Arrivals()) != 0 {
		t.Errorf("%d cards, and the target has seen:\n%s", len(open), g.Target.Log())
	}
	ask[api.Ticket](reviewer, "inturn.approve", `{"ref": "release:1"}`)
	second = st.Decode[api.Ticket](t, b.next(waiting).Data)
	if got := g.Target.Tickets("release"); second.State != lanes.Succeeded || !slices.Equal(got, []uint64{1, 2}) {
		t.Errorf("the second ticket is %s, and the arrivals are %v", second.State, got)
	}

	var states []api.State
	for !slices.Contains(states, lanes.Succeeded) {
		if card := st.Decode[api.Ticket](t, reviewer.next(cards).Data); card.Ticket == 2 {
			states = slices.Compact(append(states, card.State))
		}
	}
	if want := []api.State{lanes.Pending, lanes.Approved, lanes.Dispatched, lanes.Succeeded}; !slices.Equal(states, want) {
		t.Errorf("the second card went through %v, want %v", states, want)
	}
}

func TestRefusals(t *testing.T) {
	g := st.Start(t, "limits: {result_bytes: 2MiB}")
	g.Target.Handle(func(target.Arrival) target.Answer { return target.Answer{Body: make([]byte, 2<<20)} })
	agent, reviewer := connect(t, g, st.AgentA), connect(t, g, st.Reviewer)
	ask[api.Ticket](agent, "inturn.submit", st.Write)
	for _, c := range []struct {
		from             *client
		subject, payload string
		status           int
		detail           string
	}{
		{agent, "inturn.approve", `{"ref": "release:1"}`, 403, ""},
		{agent, "inturn.cards", "", 403, ""},
		{reviewer, "inturn.submit", st.Write, 403, ""},
		{reviewer, "inturn.approve", `{"reff": "release:1"}`, 400, `did you mean "ref"?`},
		{reviewer, "inturn.pause-lane", "", 400, `"lane" is missing`},
		{agent, "inturn.wait", `{"ref": "release:1", "wait": 30}`, 400, "with its unit"},
		{agent, "inturn.submit", `{"action": "note", "params": {"id": "1"}, "wait": "20s"}`, 413, "read it over HTTP"},
	} {
		reply := c.from.request(c.subject, c.payload)
		problem := st.Decode[api.Problem](t, reply.Data)
		if reply.Header.Get(micro.ErrorCodeHeader) != strconv.Itoa(c.status) || problem.Status != c.status || !strings.Contains(problem.Detail, c.detail) {
			t.Errorf("%s %s: %v %+v, want %d with %q", c.subject, c.payload, reply.Header, problem, c.status, c.detail)
		}
	}
}

func TestCardsAreShownOnlyToASubscriber(t *testing.T) {
	g := st.Start(t, "")
	agent, reviewer := connect(t, g, st.AgentA), connect(t, g, st.Reviewer)
	elsewhere := reviewer.subscribe("inturn.cards.note-1")
	ask[api.Ticket](agent, "inturn.submit", st.Write)
	ask[api.Ticket](agent, "inturn.submit", `{"action": "note", "params": {"id": "1"}}`)
	reviewer.next(elsewhere) // so the feed is past the first card
	ask[api.Ticket](agent, "inturn.submit", st.Write)
	if history := g.AwaitEvent("release", 2, events.Accepted); len(history) != 2 {
		t.Fatalf("nobody has seen a card, yet the lane has %+v", history)
	}

	// The feed stops when its reviewer has left, and has to start again.
	reviewer.Close()
	ask[api.Ticket](agent, "inturn.submit", st.Write)
	connect(t, g, st.Reviewer).subscribe("inturn.cards.*")
	ask[api.Ticket](agent, "inturn.submit", st.Write)
	g.AwaitEvent("release", 4, events.CardShown)
}

func TestDiscovery(t *testing.T) {
	info := ask[micro.Info](connect(t, st.Start(t, ""), st.AgentA), "$SRV.INFO.inturn", "")
	submit := slices.IndexFunc(info.Endpoints, func(e micro.EndpointInfo) bool { return e.Subject == "inturn.submit" })
	if info.Version != "1.2.3" || submit < 0 || info.Endpoints[submit].Metadata["for"] != "agent" {
		t.Errorf("the service is %+v", info)
	}
}

func TestTLS(t *testing.T) {
	g := st.New(t, st.TLS)
	trust := g.WriteCertificate()
	if err := g.Start(); err != nil {
		t.Fatal(err)
	}
	agent := connect(t, g, st.AgentA, nats.Secure(trust))
	if ticket := ask[api.Ticket](agent, "inturn.submit", st.Write); ticket.Ref != "release:1" || !agent.TLSRequired() {
		t.Errorf("got %s; TLS required: %t", ticket.Ref, agent.TLSRequired())
	}
}

func TestStoppingAnswersAWait(t *testing.T) {
	g := st.Start(t, "")
	agent := connect(t, g, st.AgentA)
	answers := make(chan *nats.Msg, 1)
	if _, err := agent.ChanSubscribe("answer", answers); err != nil {
		t.Fatal(err)
	}
	if err := agent.PublishRequest("inturn.submit", "answer", []byte(`{"action": "write", "wait": "5m"}`)); err != nil {
		t.Fatal(err)
	}
	g.AwaitEvent("release", 1, events.Accepted)
	if err := g.Stop(); err != nil {
		t.Fatal(err)
	}
	st.Await(t, "the answer", func() bool { return len(answers) == 1 })
	if ticket := st.Decode[api.Ticket](t, (<-answers).Data); ticket.State != lanes.Pending {
		t.Errorf("the answer is %+v", ticket)
	}
}
