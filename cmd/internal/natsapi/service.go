package natsapi

import (
	"bytes"
	"context"
	"errors"
	"net/http"
	"strconv"
	"strings"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/micro"
	"golang.org/x/mod/semver"

	"github.com/inturn-gateway/inturn/cmd/internal/decode"
	"github.com/inturn-gateway/inturn/cmd/internal/ops"
	"github.com/inturn-gateway/inturn/cmd/internal/peer"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/gateway"
)

const (
	serviceName   = "inturn"
	subjectPrefix = "inturn."

	// requestBudget bounds the bytes of one principal's requests that are under way.
	requestBudget = 256 << 20
	// requestOverhead is added to each, so that the budget bounds their number too.
	requestOverhead = 16 << 10
)

// addService gives every operation its subject, whatever the role: the gateway does the refusing.
func (t *tenant) addService() (err error) {
	t.service, err = micro.AddService(t.conn, micro.Config{
		Name:        serviceName,
		Version:     serviceVersion(t.server.options.Version),
		Description: "Calls get tickets in lanes, reviewers decide, and calls are sent in ticket order.",
		// In a queue group, a client could take its own principal's requests away from the gateway.
		QueueGroupDisabled: true,
	})
	if err != nil {
		return err
	}
	for _, op := range ops.All() {
		err := t.service.AddEndpoint(string(op.Name), t.handler(op), micro.WithEndpointSubject(subjectPrefix+string(op.Name)),
			micro.WithEndpointMetadata(map[string]string{"description": op.Name.Summary(), "for": op.Name.Callers().String()}))
		if err != nil {
			return errors.Join(err, t.service.Stop())
		}
	}
	return t.conn.Flush()
}

// serviceVersion is version as discovery wants it, which takes only a semantic version.
func serviceVersion(version string) string {
	if canonical := semver.Canonical("v" + strings.TrimPrefix(version, "v")); canonical != "" {
		return canonical[1:]
	}
	return "0.0.0"
}

// handler gives each request a goroutine, because one may wait for minutes. It answers through the
// connection: a micro.Request must not be used once its handler has returned.
func (t *tenant) handler(op *ops.Operation) micro.HandlerFunc {
	return func(request micro.Request) {
		payload, header, reply := request.Data(), nats.Header(request.Headers()), request.Reply()
		cost := int64(len(payload) + requestOverhead)
		if !t.budget.TryAcquire(cost) {
			t.refuse(reply, t.busy())
			return
		}
		go func() {
			defer t.budget.Release(cost)
			ctx, done := gateway.Answering(t.ctx)
			defer done()
			ctx, delivery := gateway.WithDelivery(ctx)
			delivery.Listening = func() bool { return reply != "" && t.account.SubscriptionInterest(reply) }
			output, err := t.operate(ctx, op, payload, header)
			switch {
			case err != nil:
				t.refuse(reply, api.AsProblem(err))
			case !t.publish(reply, output):
				delivery.Failed()
			default:
				if cards := ops.Cards(t.who, output); len(cards) > 0 {
					t.server.gw.Shown(t.who, cards...)
				}
			}
		}()
	}
}

func (t *tenant) busy() *api.Problem {
	if t.ctx.Err() != nil {
		return api.Errorf(http.StatusServiceUnavailable, "this connection is closing; connect again and repeat the request")
	}
	return api.Errorf(http.StatusTooManyRequests, "%s has too many requests under way; wait for their answers", t.who.Name)
}

func (t *tenant) operate(ctx context.Context, op *ops.Operation, payload []byte, header nats.Header) (any, error) {
	if err := t.server.gw.Authorize(t.who, op.Name); err != nil {
		return nil, err
	}
	input := op.NewInput()
	if err := decode.JSON(payload, input); err != nil {
		return nil, err
	}
	ops.Trace(input, header)
	process, err := peer.Identify(t.ctx, headerValue(header, api.ProcessHeader))
	if err != nil {
		return nil, err
	}
	who := t.who
	who.Session, who.Process = headerValue(header, api.SessionHeader), process
	return op.Run(ctx, t.server.gw, who, input)
}

// headerValue ignores letter case, as HTTP does and NATS does not.
func headerValue(header nats.Header, name string) string {
	for given := range header {
		if strings.EqualFold(given, name) {
			return header.Get(given)
		}
	}
	return ""
}

// publish reports whether output went out. If it cannot, a problem goes in its place.
func (t *tenant) publish(subject string, output any) bool {
	if subject == "" {
		return false
	}
	var payload bytes.Buffer
	err := ops.Encode(&payload, output)
	if err == nil {
		err = t.send(&nats.Msg{Subject: subject, Data: payload.Bytes()})
	}
	if errors.Is(err, nats.ErrMaxPayload) {
		err = tooLarge(output)
	}
	if err != nil {
		t.refuse(subject, api.AsProblem(err))
	}
	return err == nil
}

func tooLarge(output any) *api.Problem {
	problem := api.Errorf(http.StatusRequestEntityTooLarge,
		"the request was carried out, but its answer is larger than a message of %d MiB; read it over HTTP, or lower the limit of a list", api.MaxRequestBytes>>20)
	if ticket, ok := output.(*api.Ticket); ok {
		problem.Ref, problem.State = ticket.Ref, ticket.State
	}
	return problem
}

func (t *tenant) refuse(subject string, problem *api.Problem) {
	var payload bytes.Buffer
	if subject == "" || ops.Encode(&payload, problem) != nil {
		return
	}
	// If this fails, there is no way left to tell the client.
	_ = t.send(&nats.Msg{Subject: subject, Data: payload.Bytes(), Header: nats.Header{
		micro.ErrorCodeHeader: {strconv.Itoa(problem.Status)},
		micro.ErrorHeader:     {problem.Title},
	}})
}
