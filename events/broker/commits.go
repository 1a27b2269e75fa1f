package broker

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/tidwall/gjson"
)

const (
	// Commits names the stream that acknowledges every write, and its one subject.
	Commits = "commits"
	// ReadMessages is the most that one Read returns.
	ReadMessages = 512

	readBytes                                 = 8 << 20
	wrongSequenceInFlight jetstream.ErrorCode = 10164
)

// Message is a message of the commits stream.
type Message struct {
	Sequence uint64
	Data     []byte
}

// CreateCommits makes the stream. It has no limits, since only Trim may drop a commit.
func (b *Broker) CreateCommits(ctx context.Context, replicas int, first uint64) error {
	_, err := b.JetStream.CreateStream(ctx, jetstream.StreamConfig{
		Name: Commits, Replicas: replicas, Storage: jetstream.FileStorage, FirstSeq: first, AllowDirect: true,
		// The least allowed. A start reads all messages of this window, for ids that are never set.
		Duplicates: 100 * time.Millisecond,
	})
	return err
}

// Publish stores a message at a sequence, and returns once it is synced. It sets no message id: a
// replicated stream would acknowledge a known id without looking at the sequence.
func (b *Broker) Publish(ctx context.Context, m Message) error {
	answer, err := b.JetStream.Conn().RequestMsgWithContext(ctx, &nats.Msg{
		Subject: Commits, Data: m.Data, Header: nats.Header{jetstream.ExpectedLastSeqHeader: {strconv.FormatUint(m.Sequence-1, 10)}},
	})
	if err != nil {
		return err
	}
	// The client library's Publish would spend as long on decoding the answer as on the request.
	if sequence := gjson.GetBytes(answer.Data, "seq"); sequence.Uint() == m.Sequence && !gjson.GetBytes(answer.Data, "error").Exists() {
		return nil
	}
	var refusal struct {
		Error *jetstream.APIError `json:"error"`
	}
	if json.Unmarshal(answer.Data, &refusal) != nil || refusal.Error == nil {
		return fmt.Errorf("JetStream answers commit %d with %.200q", m.Sequence, answer.Data)
	}
	return refusal.Error
}

// IsConflict reports whether Publish found the stream at another sequence.
func IsConflict(err error) bool {
	refusal, ok := errors.AsType[*jetstream.APIError](err)
	return ok && (refusal.ErrorCode == jetstream.JSErrCodeStreamWrongLastSequence || refusal.ErrorCode == wrongSequenceInFlight)
}

// State returns the stream's first and last sequence, and its size.
func (b *Broker) State(ctx context.Context) (jetstream.StreamState, error) {
	stream, err := b.JetStream.Stream(ctx, Commits)
	if err != nil {
		return jetstream.StreamState{}, err
	}
	return stream.CachedInfo().State, nil
}

// Trim drops the messages before a sequence.
func (b *Broker) Trim(ctx context.Context, keep uint64) error {
	stream, err := b.JetStream.Stream(ctx, Commits)
	if err != nil || keep <= max(stream.CachedInfo().State.FirstSeq, 1) { // A purge up to 0 would take all.
		return err
	}
	return stream.Purge(ctx, jetstream.WithPurgeSequence(keep))
}

// Read returns some messages, from the first that is kept at or after a sequence. Any replica may
// answer, so there may be more than it says; but what it gives is committed. It waits for each
// message as long as patience.
func (b *Broker) Read(ctx context.Context, from uint64, patience time.Duration) ([]Message, error) {
	request := fmt.Sprintf(`{"seq":%d,"next_by_subj":%q,"batch":%d,"max_bytes":%d}`, from, Commits, ReadMessages, readBytes)
	return b.get(ctx, request, math.MaxInt, patience)
}

// Last is like Read for the last message, if there is one.
func (b *Broker) Last(ctx context.Context, patience time.Duration) ([]Message, error) {
	return b.get(ctx, fmt.Sprintf(`{"last_by_subj":%q}`, Commits), 1, patience)
}

// get makes a direct get, for which the client library has no batches. A consumer would live on
// one node, and be missed for longer than a takeover may take.
func (b *Broker) get(ctx context.Context, request string, most int, patience time.Duration) (found []Message, _ error) {
	conn := b.JetStream.Conn()
	answers, err := conn.SubscribeSync(conn.NewInbox())
	if err != nil {
		return nil, err
	}
	defer answers.Unsubscribe() //nolint:errcheck // It fails only on a closed connection.
	if err := conn.PublishRequest("$JS.API.DIRECT.GET."+Commits, answers.Subject, []byte(request)); err != nil {
		return nil, err
	}
	for len(found) < most && ctx.Err() == nil {
		answer, err := answers.NextMsg(patience)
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
		found = append(found, Message{sequence, answer.Data})
	}
	return found, ctx.Err()
}
