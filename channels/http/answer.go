package http

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"regexp"
	"strings"

	"github.com/inturn-gateway/inturn/channels"
	"github.com/inturn-gateway/inturn/channels/capture"
	"github.com/inturn-gateway/inturn/channels/evidence"
	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/events/redact"
)

// answer is an HTTP response that has been read. It may hold secrets.
type answer struct {
	status int
	header http.Header
	body   capture.Stream // as it came

	encoded   bool           // the body has a Content-Encoding
	content   capture.Stream // the body without it
	decodeErr error          // why there is no content
}

func (c *client) readAnswer(response *http.Response) *answer {
	room := c.resultBytes + c.keys.Redactor().With(c.target.redact).Margin()
	a := &answer{status: response.StatusCode, header: response.Header}
	// After a 101 the body is the bare connection, which no timeout would end.
	if response.Body != http.NoBody && a.status >= http.StatusOK {
		a.body = capture.Read(response.Body, room, response.ContentLength)
	}
	a.content = a.body
	if codings := contentCodings(a.header); len(codings) > 0 && len(a.body.Data) > 0 {
		a.encoded = true
		a.content, a.decodeErr = decode(a.body, codings, room)
	}
	return a
}

func (a *answer) statusLine() string {
	return strings.TrimSpace(fmt.Sprintf("%d %s", a.status, http.StatusText(a.status)))
}

// json returns the content for reading as JSON, if all of it is at hand.
func (a *answer) json() ([]byte, error) {
	switch {
	case a.decodeErr != nil:
		return nil, errors.New("its Content-Encoding could not be decoded")
	case a.content.Dropped:
		return nil, errors.New("it is longer than the limit on results")
	case a.content.Err != nil:
		return nil, errors.New("it broke off")
	}
	return bytes.TrimSpace(trimByteOrderMark(a.content.Data)), nil
}

// explainHTTP tells a lost connection from a malformed answer, without net/http's own wording.
func explainHTTP(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return evidence.ConnectionLost(errors.New("the target closed it"))
	}
	_, lost := errors.AsType[*net.OpError](err)
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	if lost {
		return evidence.ConnectionLost(err)
	}
	return errors.New("the answer could not be read as HTTP: " + strings.TrimPrefix(strings.TrimPrefix(err.Error(), "net/"), "http: "))
}

func trimByteOrderMark(text []byte) []byte { return bytes.TrimPrefix(text, []byte("\ufeff")) }

// validatorName matches the headers that vouch for a body. With one, a redacted body would pass for
// the real one in a cache or a conditional write, and a digest would let a secret be guessed.
var validatorName = regexp.MustCompile(`(?i)^last-modified$|-(e-?tag|digest|checksum|hash|md5|sha-?(1|256|512)|crc(32c?|64))(-|$)|^(etag|digest)$`)

// bodyRedactor returns what removes secrets from the body of a dispatch's answer. The target's
// patterns hold for the reads that nobody reviews, so that a reviewer can still release such a secret.
func (c *client) bodyRedactor(d channels.Dispatch) *redact.Redactor {
	if d.Probe || d.Policy.Read && d.Policy.Approval == events.Allow {
		return c.keys.Redactor().With(c.target.redact)
	}
	return c.keys.Redactor()
}

// withResult adds what may be kept of an answer to the evidence.
func (c *client) withResult(ctx context.Context, d channels.Dispatch, e events.Evidence, a *answer) events.Evidence {
	secrets := c.bodyRedactor(d)
	headers, redacted := keptHeaders(a.header, c.keys.Redactor())
	body := a.body.Keep(secrets, c.resultBytes)
	changed := body.Redacted || body.Truncated
	if a.encoded && !secrets.Empty() {
		// The encoded bytes are passed on only if all that they hold was seen to be harmless.
		if content := a.content.Keep(secrets, c.resultBytes); changed || content.Redacted || content.Truncated {
			body, changed = content, true
			delete(headers, "Content-Encoding")
		}
		if a.decodeErr != nil {
			e.Detail = evidence.Sentences(e.Detail, "the body is left out, since it could not be searched for secrets: "+a.decodeErr.Error())
		}
	}
	if changed {
		delete(headers, "Content-Length")
	}
	if redacted = redacted || body.Redacted; redacted {
		maps.DeleteFunc(headers, func(name, _ string) bool { return validatorName.MatchString(name) })
	}
	if a.body.Err != nil {
		e.Detail = evidence.Sentences(e.Detail, evidence.Interruption(ctx, d.Policy, explainHTTP(a.body.Err)))
	}
	e.Detail = evidence.Brief(secrets.AnyCase(e.Detail))
	e.Result = &events.Result{Status: a.status, Headers: headers, Body: body.Data, Truncated: body.Truncated, Redacted: redacted}
	return e
}

// keptHeaders leaves out cookies, which are credentials, and what concerns only the connection.
func keptHeaders(header http.Header, secrets *redact.Redactor) (kept map[string]string, redacted bool) {
	kept = make(map[string]string, len(header))
	for name, values := range header {
		switch name {
		case "Set-Cookie", "Set-Cookie2", "Connection", "Keep-Alive", "Proxy-Connection", "Proxy-Authenticate",
			"Proxy-Authorization", "Te", "Trailer", "Transfer-Encoding", "Upgrade":
		default:
			value := strings.Join(values, ", ")
			cleanName, cleanValue := secrets.AnyCase(name), secrets.String(value)
			kept[cleanName] = evidence.ValidText(cleanValue)
			redacted = redacted || cleanName != name || cleanValue != value
		}
	}
	for _, list := range header["Connection"] {
		for name := range strings.SplitSeq(list, ",") {
			delete(kept, http.CanonicalHeaderKey(strings.TrimSpace(name)))
		}
	}
	return kept, redacted
}
