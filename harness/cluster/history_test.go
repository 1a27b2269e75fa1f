package cluster

import (
	"maps"
	"math"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/anishathalye/porcupine"

	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/api"
)

// verdict is what has been decided of a ticket, as one letter.
type verdict byte

const (
	undecided verdict = 'p'
	approved  verdict = 'a'
	rejected  verdict = 'r'
)

func verdictOf(state api.State) verdict {
	switch state {
	case lanes.Pending:
		return undecided
	case lanes.Rejected:
		return rejected
	default:
		return approved
	}
}

type verb int

const (
	submit verb = iota
	decide
	look
)

// step is a call to the cluster with its answer. A submit is repeated under its key until it is
// answered, and all of that is one step.
type step struct {
	verb    verb
	lane    string
	ticket  uint64
	verdict verdict // that was asked for or seen
	refused bool    // the ticket was decided already
	lost    bool    // no answer came, so the decision may be made at any later time
}

// laneModel is a lane as a string with the verdict of each ticket.
var laneModel = porcupine.Model{
	Partition: func(history []porcupine.Operation) [][]porcupine.Operation {
		byLane := map[string][]porcupine.Operation{}
		for _, op := range history {
			lane := op.Input.(step).lane
			byLane[lane] = append(byLane[lane], op)
		}
		return slices.Collect(maps.Values(byLane))
	},
	Init: func() any { return "" },
	Step: func(state, input, _ any) (bool, any) {
		lane, s := state.(string), input.(step)
		if s.verb == submit {
			return s.ticket == uint64(len(lane))+1, lane + string(undecided)
		}
		if s.ticket > uint64(len(lane)) {
			return false, lane
		}
		switch now := verdict(lane[s.ticket-1]); {
		case s.verb == look:
			return now == s.verdict, lane
		case now != undecided:
			return s.refused || s.lost, lane
		default:
			return !s.refused, strings.Join([]string{lane[:s.ticket-1], lane[s.ticket:]}, string(s.verdict))
		}
	},
}

type history struct {
	began time.Time
	mu    sync.Mutex
	steps []porcupine.Operation
}

func (h *history) add(called time.Time, s step) {
	op := porcupine.Operation{Input: s, Call: int64(called.Sub(h.began)), Return: int64(time.Since(h.began))}
	if s.lost {
		op.Return = math.MaxInt64
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.steps = append(h.steps, op)
}
