package cluster

import (
	"bytes"
	"context"
	"errors"
	"math"
	"time"

	"github.com/inturn-gateway/inturn/events/archive"
	"github.com/inturn-gateway/inturn/events/broker"
	"github.com/inturn-gateway/inturn/events/clock"
)

// bytesPerSecond is the slowest network on which a large entry is not sent twice.
const bytesPerSecond = 8 << 20

var errOvertaken = errors.New("another node has taken over")

func (s *stream) create(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	return s.CreateCommits(ctx, 3, 0)
}

// publish stores a commit at its sequence. It sends the same bytes again until they are known to be
// there, something else is (errOvertaken), or ctx ends.
func (n *Node) publish(ctx context.Context, h *header, c *archive.Commit) error {
	m, err := h.encode(c, n.replica.progress().Key)
	if err != nil {
		return err
	}
	for {
		err := n.stream.publishOnce(ctx, m)
		if err == nil {
			return nil
		}
		// A conflict may be with an earlier try, even one that will never be stored.
		if broker.IsConflict(err) {
			if found, _ := n.stream.Read(ctx, m.Sequence, requestTimeout); len(found) > 0 {
				if found[0].Sequence == m.Sequence && bytes.Equal(found[0].Data, m.Data) {
					return nil
				}
				return errOvertaken
			}
		}
		if !clock.Sleep(ctx, pollEvery) {
			return context.Cause(ctx)
		}
	}
}

func (s *stream) publishOnce(ctx context.Context, m broker.Message) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout+time.Duration(len(m.Data))*time.Second/bytesPerSecond)
	defer cancel()
	return s.Publish(ctx, m)
}

// hasLeader asks by a publish that must be refused, since only the stream's leader answers one.
func (s *stream) hasLeader(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, beatEvery)
	defer cancel()
	return broker.IsConflict(s.Publish(ctx, broker.Message{Sequence: math.MaxInt64}))
}

// after returns some entries, from the first that is kept after a replica's progress.
func (s *stream) after(ctx context.Context, at progress) ([]*entry, error) {
	return parseEntries(s.Read(ctx, max(at.Applied, at.Base)-at.Base+1, requestTimeout))
}

// latest returns the last entry that a replica of the stream has, or nil.
func (s *stream) latest(ctx context.Context) (*entry, error) {
	found, err := parseEntries(s.Last(ctx, requestTimeout))
	if len(found) == 0 {
		return nil, err
	}
	return found[0], nil
}
