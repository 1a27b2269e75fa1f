package http

import (
	"net/http"

	"github.com/inturn-gateway/inturn/channels/evidence"
	"github.com/inturn-gateway/inturn/channels/http/git"
	"github.com/inturn-gateway/inturn/events"
)

// Statuses by which proxies say that their client left. The work behind them may go on.
const (
	statusClientClosedALB   = 460
	statusClientClosedNginx = 499
)

// statusOutcome is the table of evidence for HTTP.
func statusOutcome(status int, read bool) events.Outcome {
	switch status {
	case http.StatusMultiStatus:
		if !read { // only its body says which parts of a write were applied
			return events.Unknown
		}
	case http.StatusRequestTimeout, statusClientClosedALB, statusClientClosedNginx:
		return events.Unknown
	case http.StatusTemporaryRedirect, http.StatusPermanentRedirect, http.StatusNotImplemented:
		return events.Failed
	}
	switch status / 100 {
	case 2:
		return events.Succeeded
	case 4:
		return events.Failed
	default:
		return events.Unknown
	}
}

// evidenceOf says what an answer proves, by its status and then by its body.
func evidenceOf(policy *events.Policy, a *answer) events.Evidence {
	e := events.Evidence{Outcome: evidence.Overridden(policy, a.status, statusOutcome(a.status, policy.Read))}
	if e.Outcome != events.Succeeded {
		e.Detail = "the target answered " + a.statusLine()
	}
	wait, asksToWait := evidence.RetryAfter(a.header)
	_, configured := policy.Outcomes[a.status]
	// A 503 does not prove that nothing was done, and a claimed read may be a write.
	busy := a.status == http.StatusServiceUnavailable && asksToWait && policy.Read && !policy.ReadClaimed
	e.RetryAfter = wait

	switch mutation := policy.GraphQL == "mutation"; {
	case !configured && (a.status == http.StatusTooManyRequests || busy):
		e.Outcome, e.Refused = events.Failed, true
	case e.Outcome == events.Failed && mutation && !configured && mutationRan(a):
		e.Outcome, e.Detail = events.Unknown, evidence.Sentences(e.Detail, "the answer has data, so part of the mutation may be applied")
	case e.Outcome != events.Succeeded:
	case mutation:
		e.Outcome, e.Detail = mutationOutcome(a)
	case policy.Read:
	case a.body.Err != nil:
		e.Outcome, e.Detail = events.Unknown, "the target answered "+a.statusLine()+", but may have failed since or still be at work"
	case a.header.Get("Content-Type") == git.ReportType:
		e.Outcome, e.Detail = pushOutcome(a)
	case reportsXMLError(a):
		e.Outcome, e.Detail = events.Unknown, "the target answered "+a.statusLine()+", but the body reports an error or has no result"
	}
	return e
}
