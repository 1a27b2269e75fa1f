package waiters

import (
	"cmp"
	"container/list"
	"slices"
	"time"

	"github.com/tidwall/btree"

	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/projections"
)

// joinWindow is how long after it closed a ticket can still be joined by a repeat.
const joinWindow = time.Minute

// unanswered holds the keyless tickets whose agents have not had the final answer. Only these can
// be joined by a keyless repeat. The Tracker's lock guards it.
type unanswered struct {
	byRef  map[api.Ref]*candidate
	byCall map[CallID][]*candidate // in the order in which repeats take them
	closed map[agentLane]*btree.Map[uint64, *candidate]
	byAge  list.List // the closed ones again, roughly in the order in which they closed
}

type agentLane struct{ agent, lane string }

// candidate is a ticket that a repeat may join.
type candidate struct {
	ref      api.Ref
	agent    string
	call     CallID
	closedAt time.Time // zero while it is open
	// inDoubt marks a ticket that closed before this gateway started, which may have been answered.
	inDoubt bool
	age     *list.Element
}

func newCandidate(t *lanes.Ticket) *candidate {
	c := &candidate{ref: projections.Ref(t), agent: t.Caller(), call: Identify(t.Caller(), t.Admission())}
	if !t.State.Open() {
		c.closedAt = t.ChangedAt
	}
	return c
}

// joinable reports whether a ticket's own state lets a keyless repeat join it. A read that has
// left pending could give an answer that is older than the repeat.
func joinable(t *lanes.Ticket) bool {
	if t.Accepted.Read && (t.State != lanes.Pending || t.Accepted.Quorum == 0) {
		return false
	}
	return t.Admission().Key == "" && !t.FreesKey()
}

func (c *candidate) expired(now time.Time) bool {
	return !c.closedAt.IsZero() && now.Sub(c.closedAt) >= joinWindow
}

// joinOrder puts the oldest first. Those in doubt come last, and of them the newest is the least
// likely to have been answered.
func joinOrder(a, b *candidate) int {
	rank := func(c *candidate) uint64 {
		if c.inDoubt {
			return ^c.ref.Ticket
		}
		return c.ref.Ticket
	}
	return cmp.Compare(rank(a), rank(b))
}

// update follows a ticket's change of state.
func (u *unanswered) update(t *lanes.Ticket) {
	switch c := u.byRef[projections.Ref(t)]; {
	case !joinable(t):
		u.remove(c)
	case c == nil:
		u.add(newCandidate(t))
	case !t.State.Open():
		u.remove(c)
		c.closedAt = t.ChangedAt
		u.add(c)
	}
}

func (u *unanswered) add(c *candidate) {
	if u.byRef == nil {
		u.byRef, u.byCall, u.closed = map[api.Ref]*candidate{}, map[CallID][]*candidate{}, map[agentLane]*btree.Map[uint64, *candidate]{}
	}
	if u.byRef[c.ref] != nil {
		return
	}
	at, _ := slices.BinarySearchFunc(u.byCall[c.call], c, joinOrder)
	u.byRef[c.ref], u.byCall[c.call] = c, slices.Insert(u.byCall[c.call], at, c)
	if c.closedAt.IsZero() {
		return
	}
	where := agentLane{c.agent, c.ref.Lane}
	if u.closed[where] == nil {
		u.closed[where] = new(btree.Map[uint64, *candidate])
	}
	u.closed[where].Set(c.ref.Ticket, c)
	c.age = u.byAge.PushBack(c)
}

func (u *unanswered) remove(c *candidate) {
	if c == nil {
		return
	}
	delete(u.byRef, c.ref)
	removeFrom(u.byCall, c.call, c)
	if c.closedAt.IsZero() {
		return
	}
	u.byAge.Remove(c.age)
	where := agentLane{c.agent, c.ref.Lane}
	if u.closed[where].Delete(c.ref.Ticket); u.closed[where].Len() == 0 {
		delete(u.closed, where)
	}
}

// answer takes out a closed write, and its agent's closed writes before it: to join one of those
// would report as done what this write may have undone. It returns all that it took out.
func (u *unanswered) answer(t *lanes.Ticket) (taken []*candidate) {
	if closed := u.closed[agentLane{t.Caller(), t.Accepted.Lane}]; closed != nil {
		closed.Descend(t.Number, func(_ uint64, c *candidate) bool {
			taken = append(taken, c)
			return true
		})
	}
	for _, c := range taken {
		u.remove(c)
	}
	return taken
}

// expire frees the memory of tickets that have been closed for too long.
func (u *unanswered) expire(now time.Time) {
	for u.byAge.Len() > 0 {
		oldest := u.byAge.Front().Value.(*candidate)
		if !oldest.expired(now) {
			return
		}
		u.remove(oldest)
	}
}

// removeFrom takes an item out of one of a map's lists, and drops the list once it is empty.
func removeFrom[K, V comparable](lists map[K][]V, key K, item V) {
	if at := slices.Index(lists[key], item); at >= 0 {
		lists[key] = slices.Delete(lists[key], at, at+1)
	}
	if len(lists[key]) == 0 {
		delete(lists, key)
	}
}
