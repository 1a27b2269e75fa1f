package http

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"hash"
	"io"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/inturn-gateway/inturn/channels"
	"github.com/inturn-gateway/inturn/channels/evidence"
	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/events/redact"
)

const (
	// keptBytes is how much a ticket keeps of an answer that its caller was given.
	keptBytes = 64 << 10
	// streamBuffer is the most that is read and passed on in one step.
	streamBuffer = 256 << 10
	// holdTime is how long an answer of unknown length may take and still be handed over whole, with
	// headers that are true of its redacted body.
	holdTime = 100 * time.Millisecond
)

// relay is one attempt at a read whose answer goes to a [channels.Receiver].
type relay struct {
	*client
	d channels.Dispatch

	attempt     context.Context // it ends at the timeout
	ctx         context.Context // of the exchange
	stop        context.CancelCauseFunc
	liftTimeout func() bool
}

// relayRead is Send for a dispatch that has a receiver.
func (c *client) relayRead(ctx context.Context, d channels.Dispatch, request request) (e events.Evidence) {
	r := &relay{client: c, d: d, attempt: ctx}
	r.ctx, r.stop = context.WithCancelCause(context.WithoutCancel(ctx))
	defer r.stop(nil)
	r.liftTimeout = context.AfterFunc(ctx, func() { r.stop(ctx.Err()) })
	defer r.liftTimeout()

	request.Request = request.WithContext(r.ctx)
	sent, err := c.sendOnce(request, readIdle, d.Permit, func(response *http.Response) { e = r.read(response) })
	if !sent || err != nil {
		return c.unanswered(ctx, d.Policy, sent, err)
	}
	return e
}

func (r *relay) read(response *http.Response) events.Evidence {
	e := StatusEvidence(r.d.Policy, response.StatusCode, response.Header)
	if e.Outcome != events.Succeeded {
		return r.withResult(r.attempt, r.d, e, r.readAnswer(response))
	}
	if r.endsSoon(response) {
		a := r.readAnswer(response)
		if !a.body.Whole() || len(a.content.Data) <= r.resultBytes {
			return r.handOver(e, a)
		}
		response.Body = io.NopCloser(bytes.NewReader(a.body.Data)) // it is long once decoded
	}
	return r.stream(e, response)
}

// endsSoon reports whether an answer is to be read whole before it is handed over.
func (r *relay) endsSoon(response *http.Response) (ended bool) {
	switch {
	case response.Body == http.NoBody || !r.bodyRedactor(r.d).Empty() && !decodable(contentCodings(response.Header)):
		return true
	case response.ContentLength >= 0:
		return response.ContentLength <= int64(r.resultBytes)
	}
	var all io.Reader
	all, ended = readAhead(response.Body, r.resultBytes, holdTime)
	response.Body = struct {
		io.Reader
		io.Closer
	}{all, response.Body}
	return ended
}

func (r *relay) handOver(e events.Evidence, a *answer) events.Evidence {
	e = r.withResult(r.attempt, r.d, e, a)
	if whole := e.Result; !whole.Truncated && r.d.Receiver.Take(whole) {
		passed := newTally(io.Discard, r.resultBytes)
		_, _ = passed.Write(whole.Body) // as io.Discard, it cannot fail
		e.Result = passed.result(*whole)
	}
	return e
}

func (r *relay) stream(e events.Evidence, response *http.Response) events.Evidence {
	secrets := r.bodyRedactor(r.d)
	head := events.Result{Status: response.StatusCode}
	head.Headers, head.Redacted = keptHeaders(response.Header, r.keys.Redactor())
	var codings []string
	if !secrets.Empty() { // only what is decoded can be searched
		codings = contentCodings(response.Header)
	}
	keepsCodings := len(codings) > 0 && r.target.storesEncodings()
	decodes := len(codings) > 0 && !keepsCodings
	if decodes {
		delete(head.Headers, "Content-Encoding")
	}
	if decodes || !keepsCodings && !secrets.FitsMarkers() {
		delete(head.Headers, "Content-Length")
	}
	if decodes || head.Redacted {
		maps.DeleteFunc(head.Headers, func(name, _ string) bool { return validatorName.MatchString(name) })
	}

	out, err := r.d.Receiver.Open(&head, r.stop)
	if errors.Is(err, channels.ErrCallerLeft) {
		return r.withResult(r.attempt, r.d, e, r.readAnswer(response))
	} else if err != nil {
		return events.Evidence{Outcome: events.Failed, Detail: "the answer was not passed on: " + err.Error()}
	}
	r.liftTimeout()

	passed := newTally(out, r.resultBytes)
	var redacted bool
	if keepsCodings {
		redacted, err = r.copyEncoded(passed, response.Body, codings)
	} else {
		clean := secrets.Writer(passed)
		clean.SameLength = head.Headers["Content-Length"] != ""
		err = r.copy(clean, response.Body, codings)
		redacted = clean.Found()
	}
	if err == nil {
		err = out.Close()
	}
	e.Result = passed.result(head)
	e.Result.Redacted = head.Redacted || redacted
	if err != nil {
		e.Result.Truncated = true
		e.Detail = evidence.Brief("the answer ended early: " + r.keys.Clean(cmp.Or(context.Cause(r.ctx), explainHTTP(err))).Error())
	}
	return e
}

// copy writes all of a body to clean, without its codings.
func (r *relay) copy(clean *redact.Writer, body io.Reader, codings []string) (err error) {
	for _, coding := range slices.Backward(codings) {
		if body, err = decoder(coding, bufio.NewReader(body)); err != nil {
			return err
		}
	}
	// A quiet watch keeps a small buffer, and a download soon has a large one.
	for buffer := make([]byte, 8<<10); err == nil; {
		var n int
		n, err = body.Read(buffer)
		clean.Use(r.bodyRedactor(r.d))
		if _, err := clean.Write(buffer[:n]); err != nil {
			return err
		}
		if n == len(buffer) && n < streamBuffer {
			buffer = make([]byte, 2*n)
		}
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return cmp.Or(err, clean.End(err != nil))
}

// tally passes a body on, and keeps what its ticket says of it.
type tally struct {
	out    io.Writer
	start  []byte
	room   int
	length int64
	digest hash.Hash
}

func newTally(out io.Writer, resultBytes int) *tally {
	return &tally{out: out, room: min(keptBytes, resultBytes), digest: sha256.New()}
}

func (t *tally) Write(p []byte) (int, error) {
	n, err := t.out.Write(p)
	t.start = append(t.start, p[:min(n, t.room-len(t.start))]...)
	t.length += int64(n)
	t.digest.Write(p[:n])
	return n, err
}

func (t *tally) result(head events.Result) *events.Result {
	head.Body, head.Truncated = t.start, t.length > int64(len(t.start))
	head.Length, head.SHA256 = t.length, hex.EncodeToString(t.digest.Sum(nil))
	return &head
}
