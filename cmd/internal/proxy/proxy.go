// Package proxy is the reverse proxy at /t/, for tools and SDKs that know nothing of tickets. It
// turns a request into a call, waits for the ticket, and answers as the target did.
package proxy

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/inturn-gateway/inturn/channels/http/git"
	"github.com/inturn-gateway/inturn/cmd/internal/httpio"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/gateway"
)

// prefixes are the two names of the proxy. Stripe's client needs the second: it fails,
// after the call, on a path that does not start with a version.
var prefixes = []string{"/t/", "/v1/t/"}

const (
	refHeader    = "Inturn-Ref"
	stateHeader  = "Inturn-State"
	joinedHeader = "Inturn-Joined"
	doubtHeader  = "Inturn-Joined-In-Doubt"
)

// Proxy serves /t/, and hands every other request to Next.
type Proxy struct {
	Gateway *gateway.Gateway
	Uploads *httpio.Uploads
	Next    http.Handler
}

// ServeHTTP uses no mux: a mux would redirect an unclean path, and routing has to see the path as it was written.
func (p *Proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if prefix, proxied := prefixOf(r); proxied {
		p.serve(w, r, prefix)
	} else {
		p.Next.ServeHTTP(w, r)
	}
}

// prefixOf returns the name by which a request asks for the proxy, if it does.
func prefixOf(r *http.Request) (_ string, proxied bool) {
	for _, prefix := range prefixes {
		if strings.HasPrefix(r.RequestURI, prefix) {
			return prefix, true
		}
	}
	return "", false
}

// serve handles /t/{target}/{path...}: it takes a ticket, waits, and answers as the target did.
func (p *Proxy) serve(w http.ResponseWriter, r *http.Request, prefix string) {
	ctx, delivery := gateway.WithDelivery(r.Context())
	defer httpio.ConfirmDelivery(w, delivery)
	c, err := p.read(r, prefix)
	if err != nil {
		refuse(w, r, api.AsProblem(err))
		return
	}
	if isGitProbe(c.request) {
		httpio.Write(w, http.StatusOK, git.ReportType, nil)
		return
	}
	ticket, stream, err := p.Gateway.Stream(ctx, c.who, c.request, c.options)
	if err != nil {
		refuse(w, r, api.AsProblem(err))
		return
	}
	w.Header().Set(refHeader, ticket.Ref)
	w.Header().Set(stateHeader, string(ticket.State))
	rewriter := addressRewriter{r, p.Gateway.Config().PublicURL, &ticket.Request}
	if stream != nil {
		writeStream(w, r, ticket.Result, stream, rewriter)
		return
	}
	if ticket.Joined {
		w.Header().Set(joinedHeader, "true")
	}
	if ticket.JoinedInDoubt {
		w.Header().Set(doubtHeader, "true")
		w.Header().Set("Warning", fmt.Sprintf("299 inturn %q", ticket.Ref+": "+api.InDoubtNote)) // kubectl and helm print it
	}
	if problem := problemFor(&ticket, r.Header.Get(waitHeader) != ""); problem != nil {
		if ticket.State == lanes.Succeeded && problem.Status >= http.StatusInternalServerError {
			delivery.Failed() // clients retry a 5xx, and that must not apply the write again
		}
		if ticket.Joined {
			problem.Detail = strings.TrimRight(problem.Detail, ". ") + ". " + joinedNote(&ticket)
		}
		problem.Ref, problem.State = ticket.Ref, ticket.State
		refuse(w, r, problem)
		return
	}
	writeResult(w, r, ticket.Result, rewriter)
}

// call is a request that has been read.
type call struct {
	who     gateway.Caller
	request *api.Request
	options gateway.SubmitOptions
}

func (p *Proxy) read(r *http.Request, prefix string) (c call, err error) {
	if c.who, err = httpio.IdentifyToken(p.Gateway, r, sdkToken(r)); err != nil {
		return c, err
	}
	if c.request, c.options, err = parseCall(r, prefix); err != nil {
		return c, err
	}
	body, err := p.Uploads.ReadBare(c.who, r)
	if err == nil {
		body, err = withoutAWSChunks(r, c.request.Headers, body)
	}
	c.request.Body, c.request.BodyBase64 = api.Split(body)
	return c, err
}

// isGitProbe reports whether a request is the empty push by which git tries its token before a large
// one. It changes nothing, so the gateway answers it and no reviewer has to.
func isGitProbe(req *api.Request) bool {
	return req.Body == "0000" && req.Method == http.MethodPost && req.Headers["Content-Type"] == git.PushType
}

// problemFor returns the problem to answer with, or nil if the target's own answer is whole and
// tells the truth about the ticket. None of these is a 2xx, and none invites an automatic repeat.
func problemFor(t *api.Ticket, knowsTickets bool) *api.Problem {
	problem := func(status int, what string) *api.Problem {
		return api.Errorf(status, "%s %s. %s", t.Ref, what, t.Note)
	}
	switch {
	case t.State == lanes.Unknown:
		return problem(http.StatusBadGateway, "was sent, but its outcome is unknown")
	case t.State.Open() && t.WhileConnected && !knowsTickets:
		return problem(http.StatusGatewayTimeout, fmt.Sprintf(
			"is still %s, and the gateway is stopping; repeat the call within %s of its return, or what has not been sent is cancelled", t.State, api.HangUpGrace))
	case t.State.Open():
		return problem(http.StatusGatewayTimeout, fmt.Sprintf(
			"is still %s and keeps its place; GET /v1/tickets/%s?wait=5m, or repeat the call to wait for the same ticket", t.State, t.Ref))
	case t.Resolution != nil:
		return problem(http.StatusGone, fmt.Sprintf("has no answer from the target, and a reviewer resolved it as %s%s", t.Resolution.As, because(t.Resolution)))
	case t.State != lanes.Succeeded && t.State != lanes.Failed:
		return problem(http.StatusForbidden, "was not sent"+because(t.Decision))
	case t.Erased:
		return problem(http.StatusGone, "has no answer to give")
	case t.Result == nil || t.Result.Status < http.StatusOK:
		return api.Errorf(http.StatusBadGateway, "%s %s with no HTTP answer from the target: %s", t.Ref, t.State, t.Detail)
	case t.Result.Truncated && t.Result.SHA256 != "":
		return problem(http.StatusGone, "kept only the start of its answer; repeat the read without that Idempotency-Key")
	case t.Result.Truncated:
		return problem(http.StatusBadGateway, fmt.Sprintf("%s with status %d, but the answer was cut; ask for less, or raise limits.result_bytes", t.State, t.Result.Status))
	case t.Result.Headers["Content-Type"] == git.ReportType: // git reads the refusal in it, and fails
	case t.State == lanes.Failed && t.Result.Status < http.StatusMultipleChoices:
		return problem(http.StatusBadGateway, fmt.Sprintf("failed although the target answered %d; GET /v1/tickets/%s has the answer", t.Result.Status, t.Ref))
	}
	return nil
}

// joinedNote tells a repeat that it asked nothing new. It does not invite a second ticket beside an
// open one.
func joinedNote(t *api.Ticket) string {
	const repeat = "This call repeats that ticket, so nothing new was asked."
	if t.State.Open() || t.Key == "" {
		return repeat
	}
	return repeat + " To ask anew, send a new Idempotency-Key."
}

func because(act *api.Act) string {
	if act == nil || act.Reason == "" {
		return ""
	}
	return fmt.Sprintf(", with the reason %q", act.Reason)
}
