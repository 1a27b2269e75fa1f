package bench

import (
	"fmt"
	"io"
	"testing"
	"time"

	"github.com/inturn-gateway/inturn/harness/rig"
	"github.com/inturn-gateway/inturn/lanes/api"
)

const (
	// The views and the audit see this many open tickets and as many closed ones.
	seeded = 10
	// eventsPerCall is what a call that needs no approval leaves in the log.
	eventsPerCall = 4
)

// BenchmarkWidth times each operation through each front end that has it, one request at a time.
func BenchmarkWidth(b *testing.B) {
	for _, channel := range []string{"http", "ssh"} {
		for _, size := range []int{usualBytes, 64 << 10, api.MaxBodyBytes} {
			b.Run(fmt.Sprintf("channel=%s/bytes=%d", channel, size), func(b *testing.B) {
				w, l := startWorld(b), load{channel, text(size)}
				for range seeded {
					check(b, w.call(l, "closed"))
					_, err := w.open(l, "open")
					check(b, err)
				}
				frontEnds := w.frontEnds(b, l)
				// The log grows with each write, so what reads it comes first.
				w.timeVerify(b)
				for _, d := range frontEnds {
					timeReads(b, d)
				}
				for _, d := range frontEnds {
					w.timeWrites(b, d, l)
				}
			})
		}
	}
}

func (w world) timeVerify(b *testing.B) {
	check(b, w.run(rig.Reviewer, "", io.Discard, "audit", "export", "--out", "export"))
	for _, path := range []string{"data", "export"} {
		b.Run("verify/"+path, func(b *testing.B) {
			timeEach(b, nil, func() error { return w.run(rig.Reviewer, "", io.Discard, "audit", "verify", path) })
		})
	}
}

func timeReads(b *testing.B, d frontEnd) {
	timeList := func(name, lane string, want int, list func(string) (int, error)) {
		if list != nil {
			b.Run(name+"/"+d.name, func(b *testing.B) {
				timeEach(b, nil, func() error {
					count, err := list(lane)
					return wantCount("entries", count, want, err)
				})
			})
		}
	}
	timeList("cards", "open", seeded, d.cards)
	timeList("activity", "closed", seeded*eventsPerCall, d.activity)
	if d.export != nil {
		b.Run("export/"+d.name, func(b *testing.B) { timeEach(b, nil, d.export) })
	}
}

func (w world) timeWrites(b *testing.B, d frontEnd, l load) {
	b.Run("submit/"+d.name, func(b *testing.B) {
		timeEach(b, nil, func() error { return d.submit(l.request(allow, d.name)) })
	})
	if d.approve != nil {
		b.Run("decide/"+d.name, func(b *testing.B) { w.timeDecision(b, d, l) })
	}
}

// timeDecision times the approval of a lane's only ticket, once the one before has ended.
func (w world) timeDecision(b *testing.B, d frontEnd, l load) {
	var ticket api.Ticket
	timeEach(b, func() (err error) {
		if ticket.Ref != "" {
			if err := succeeded(w.agent().Ticket(w.ctx, ticket.Ref, time.Minute)); err != nil {
				return err
			}
		}
		ticket, err = w.open(l, d.name)
		return err
	}, func() error { return d.approve(ticket.Ref) })
}
