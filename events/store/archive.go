package store

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/oklog/ulid/v2"

	"github.com/inturn-gateway/inturn/events"
)

// highWaterHeader is on every message of the archive, and names the highest id in the archive up
// to and including that message. It never falls, so a search for what is new can stop early.
const highWaterHeader = "Inturn-High-Water"

func archiveSubject(lane string) string { return archiveName + "." + lane }

// findArchived finds the end of a lane's messages in the archive.
func (s *Store) findArchived(ctx context.Context, archive *stream, lane string) (part, events.Head, error) {
	if archive.last.Load() == 0 {
		return part{}, events.Head{}, nil
	}
	p := part{stream: archive, subject: archiveSubject(lane), known: new(landmarks)}
	raw, err := archive.getLast(ctx, p.subject)
	if err == nil {
		var m *message
		if m, err = s.remember(archive, raw); err == nil {
			p.last = m.span
			return p, m.head, nil
		}
	}
	if !isDamage(err) {
		return part{}, events.Head{}, err
	}
	// JetStream gives the same answer for a lane that is not there and for one that ends in damage.
	if lanes, err := listArchived(ctx, archive, lane); err != nil || len(lanes) == 0 {
		return part{}, events.Head{}, err
	}
	p.broken = true
	archive.suspect()
	var head events.Head
	for seq := uint64(1); ; seq = raw.seq + 1 {
		if raw, err = archive.getNext(ctx, p.subject, seq); isDamage(err) {
			return p, head, nil
		} else if err != nil {
			return part{}, events.Head{}, err
		}
		if m, err := s.remember(archive, raw); err == nil {
			p.last, head = m.span, m.head
		}
	}
}

// listArchived returns the archive's lanes that match a name or "*". Every new lane asks this, so
// it makes one request where the client's call would make two.
func listArchived(ctx context.Context, archive *stream, pattern string) (lanes []string, err error) {
	for seen, total := 0, 1; seen < total; {
		var page struct {
			Error *jetstream.APIError `json:"error"`
			Total int                 `json:"total"`
			State struct {
				Subjects map[string]uint64 `json:"subjects"`
			} `json:"state"`
		}
		query := fmt.Appendf(nil, `{"subjects_filter":%q,"offset":%d}`, archiveSubject(pattern), seen)
		err := archive.engine.do(ctx, archiveName, func(ctx context.Context, js jetstream.JetStream) error {
			answer, err := js.Conn().RequestWithContext(ctx, "$JS.API.STREAM.INFO."+archiveName, query)
			if err != nil {
				return err
			}
			if err := json.Unmarshal(answer.Data, &page); err != nil || page.Error == nil {
				return err
			}
			return page.Error
		})
		if err != nil {
			return nil, err
		}
		for subject := range page.State.Subjects {
			lanes = appendLaneOf(lanes, subject)
		}
		seen, total = seen+len(page.State.Subjects), page.Total
	}
	return lanes, nil
}

func appendLaneOf(lanes []string, subject string) []string {
	if lane, ok := strings.CutPrefix(subject, archiveSubject("")); ok && isLaneName(lane) {
		return append(lanes, lane)
	}
	return lanes
}

// archivedSince returns, with repeats, at least the lanes that have an id above since in the archive.
func archivedSince(ctx context.Context, archive *stream, since events.ID) ([]string, error) {
	if !since.IsZero() {
		if lanes, err := scanSince(ctx, archive, since); !isDamage(err) {
			return lanes, err
		}
	}
	return listArchived(ctx, archive, "*")
}

func scanSince(ctx context.Context, archive *stream, since events.ID) (lanes []string, err error) {
	for seq := archive.last.Load(); seq > 0; seq-- {
		m, mark, err := getHighWater(ctx, archive, seq)
		if err != nil || mark.Compare(since) <= 0 {
			return lanes, err
		}
		lanes = appendLaneOf(lanes, m.Header.Get(jetstream.SubjectHeader))
	}
	return lanes, nil
}

func getHighWater(ctx context.Context, archive *stream, seq uint64) (stored, events.ID, error) {
	m, err := archive.get(ctx, seq)
	if err != nil {
		return m, events.ID{}, err
	}
	mark, err := ulid.ParseStrict(m.Header.Get(highWaterHeader))
	if err != nil {
		return m, mark, errors.Join(errUnreadable, err)
	}
	return m, mark, nil
}

func readHighWater(ctx context.Context, archive *stream) (events.ID, error) {
	for seq := archive.last.Load(); seq > 0; seq-- {
		if _, mark, err := getHighWater(ctx, archive, seq); !isDamage(err) {
			return mark, err
		}
		archive.suspect()
	}
	return events.ID{}, nil
}
