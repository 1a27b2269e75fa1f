package cluster

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

const (
	streamName = "commits" // and its one subject
	// The stream keeps this much. A node that is further behind fills itself from a peer.
	keptEntries = 100_000
	keptBytes   = 256 << 20

	readEntries = 512
	readBytes   = 8 << 20
	// bytesPerSecond is the slowest network on which a large entry is not sent twice.
	bytesPerSecond = 8 << 20

	wrongSequenceInFlight jetstream.ErrorCode = 10164
)

var errOvertaken = errors.New("another node has taken over")

func (b *broker) createStream(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	_, err := b.js.CreateStream(ctx, jetstream.StreamConfig{
		Name: streamName, Replicas: 3, Storage: jetstream.FileStorage, AllowDirect: true,
		MaxMsgs: keptEntries, MaxBytes: keptBytes,
	})
	return err
}

// publish stores an entry at its sequence. It sends the same bytes again until they are known to be
// there, something else is (errOvertaken), or ctx ends.
func (b *broker) publish(ctx context.Context, e *entry) error {
	data, err := e.encode()
	if err != nil {
		return err
	}
	for {
		err := b.publishOnce(ctx, data, e.sequence-1)
		if err == nil {
			return nil
		}
		// A conflict may be with an earlier try, even one that will never be stored.
		if isConflict(err) {
			if found, _ := b.get(ctx, fmt.Sprintf(`{"seq":%d,"next_by_subj":%q}`, e.sequence, streamName), 1); len(found) > 0 {
				if found[0].sequence == e.sequence && bytes.Equal(found[0].data, data) {
					return nil
				}
				return errOvertaken
			}
		}
		if !sleep(ctx, pollEvery) {
			return context.Cause(ctx)
		}
	}
}

// publishOnce sets no message id: a replicated stream would acknowledge a known id without looking
// at the sequence.
func (b *broker) publishOnce(ctx context.Context, data []byte, after uint64) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout+time.Duration(len(data))*time.Second/bytesPerSecond)
	defer cancel()
	_, err := b.js.Publish(ctx, streamName, data, jetstream.WithExpectLastSequence(after), jetstream.WithRetryAttempts(0))
	return err
}

func isConflict(err error) bool {
	refusal, ok := errors.AsType[*jetstream.APIError](err)
	return ok && (refusal.ErrorCode == jetstream.JSErrCodeStreamWrongLastSequence || refusal.ErrorCode == wrongSequenceInFlight)
}

// hasLeader asks by a publish that must be refused, since only the stream's leader answers one.
func (b *broker) hasLeader(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, beatEvery)
	defer cancel()
	return isConflict(b.publishOnce(ctx, nil, math.MaxInt64))
}

// read returns some entries, from the first that is kept at or after a sequence. Any replica may
// answer, so there may be more than it says; but what it gives is committed.
func (b *broker) read(ctx context.Context, from uint64) ([]*entry, error) {
	request := fmt.Sprintf(`{"seq":%d,"next_by_subj":%q,"batch":%d,"max_bytes":%d}`, from, streamName, readEntries, readBytes)
	return parseEntries(b.get(ctx, request, math.MaxInt))
}

// latest returns the last entry that a replica has, or nil.
func (b *broker) latest(ctx context.Context) (*entry, error) {
	found, err := parseEntries(b.get(ctx, fmt.Sprintf(`{"last_by_subj":%q}`, streamName), 1))
	if len(found) == 0 {
		return nil, err
	}
	return found[0], nil
}

type message struct {
	sequence uint64
	data     []byte
}

// get makes a direct get, for which the client library has no batches. A consumer would live on
// one node, and be missed for longer than a takeover may take.
func (b *broker) get(ctx context.Context, request string, most int) (found []message, _ error) {
	conn := b.js.Conn()
	answers, err := conn.SubscribeSync(conn.NewInbox())
	if err != nil {
		return nil, err
	}
	defer answers.Unsubscribe() //nolint:errcheck // It fails only on a closed connection.
	if err := conn.PublishRequest("$JS.API.DIRECT.GET."+streamName, answers.Subject, []byte(request)); err != nil {
		return nil, err
	}
	for len(found) < most && ctx.Err() == nil {
		answer, err := answers.NextMsg(requestTimeout)
		if err != nil {
			return nil, err
		}
		switch status := answer.Header.Get("Status"); status {
		case "":
		case "204", "404": // the end of the batch, or of the stream
			return found, nil
		default:
			return nil, fmt.Errorf("reading commits: %s %s", status, answer.Header.Get("Description"))
		}
		sequence, err := strconv.ParseUint(answer.Header.Get(nats.JSSequence), 10, 64)
		if err != nil {
			return nil, err
		}
		found = append(found, message{sequence, answer.Data})
	}
	return found, ctx.Err()
}

func parseEntries(messages []message, err error) ([]*entry, error) {
	entries := make([]*entry, len(messages))
	for i := 0; i < len(messages) && err == nil; i++ {
		entries[i], err = parseEntry(messages[i].sequence, messages[i].data)
	}
	if err != nil {
		return nil, err
	}
	return entries, nil
}
