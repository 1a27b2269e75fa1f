package audit

import (
	"errors"
	"fmt"
	"time"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes"
)

// maxFaults bounds the faults that a verdict lists.
const maxFaults = 100

// The promises that only an audit can find broken. The others are in package lanes.
const (
	SignedLog    lanes.Promise = "the log is the one that was signed"
	HonestHeader lanes.Promise = "a header says what its body says"
)

// Verdict is what an audit found.
type Verdict struct {
	Sound  bool   `json:"sound"`
	Log    string `json:"log"`
	Signer string `json:"signer"`

	Lanes   int    `json:"lanes"` // apart from the control lane
	Tickets uint64 `json:"tickets"`
	Events  uint64 `json:"events"`
	// Checkpoint is the latest signed checkpoint that the log confirms, and Tail counts the events
	// that it does not cover.
	Checkpoint *Moment `json:"checkpoint,omitzero"`
	Tail       uint64  `json:"tail"`

	Faults     []Fault    `json:"faults"` // the first of each lane
	MoreFaults int        `json:"more_faults,omitzero"`
	Recoveries []Recovery `json:"recoveries"`
	Restores   []Moment   `json:"restores"`
	Erasures   []Erasure  `json:"erasures"`

	// Proven and Unproven are empty unless the log is sound.
	Proven   []Claim `json:"proven"`
	Unproven []Claim `json:"unproven"`
}

// Moment is an event of the control lane.
type Moment struct {
	Position uint64    `json:"position"`
	Time     time.Time `json:"time"`
}

// Fault is a broken promise. A fault of the file or of a signature has no lane.
type Fault struct {
	Lane     string        `json:"lane,omitzero"`
	Position uint64        `json:"position,omitzero"`
	Promise  lanes.Promise `json:"promise"`
	Detail   string        `json:"detail"`
}

// Recovery is the one legal gap: the lane goes on at Position from the record at After.
type Recovery struct {
	Lane     string    `json:"lane"`
	After    uint64    `json:"after"`
	Position uint64    `json:"position"`
	Time     time.Time `json:"time"`
	Damage   string    `json:"damage,omitzero"` // what is wrong with the records still stored in the gap
}

// Erasure is the erasure of a ticket or, by retention, of several in a row.
type Erasure struct {
	Ref     string    `json:"ref"` // the first
	Tickets int       `json:"tickets"`
	Time    time.Time `json:"time"`
	By      string    `json:"by"`              // "retention", or an admin: by name with the key, else by pseudonym
	Reason  string    `json:"reason,omitzero"` // with the key
}

// Claim is a statement about the log, under a topic that scripts can rely on.
type Claim struct {
	Topic  string `json:"topic"`
	Detail string `json:"detail"`
}

func faultf(lane string, position uint64, promise lanes.Promise, format string, args ...any) *Fault {
	return &Fault{Lane: lane, Position: position, Promise: promise, Detail: fmt.Sprintf(format, args...)}
}

func damageFault(damage *events.DamageError) *Fault {
	if violation, ok := errors.AsType[*lanes.Violation](damage); ok {
		return faultf(damage.Lane, damage.Position, violation.Promise, "%s", violation.Detail)
	}
	return faultf(damage.Lane, damage.Position, lanes.WholeLog, "%v", damage.Cause)
}

// add lists a fault, if there is one.
func (v *Verdict) add(fault *Fault) {
	switch {
	case fault == nil:
	case len(v.Faults) < maxFaults:
		v.Faults = append(v.Faults, *fault)
	default:
		v.MoreFaults++
	}
}

// claim files one of two statements on a topic.
func (v *Verdict) claim(topic string, holds bool, proven, unproven string) {
	switch {
	case !holds:
		v.Unproven = append(v.Unproven, Claim{topic, unproven})
	case proven != "":
		v.Proven = append(v.Proven, Claim{topic, proven})
	}
}
