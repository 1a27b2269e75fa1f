package lanes

// State is where a ticket stands.
type State string

// The open states. A ticket in one of them holds its place in the lane.
const (
	Pending    State = "pending"    // waits for a decision
	Approved   State = "approved"   // may go in its turn
	Dispatched State = "dispatched" // handed to the channel
	Unknown    State = "unknown"    // sent, and nothing shows whether it was applied
)

// The final states.
const (
	Succeeded State = "succeeded"
	Failed    State = "failed"
	Rejected  State = "rejected"
	Expired   State = "expired"
	Cancelled State = "cancelled"
	Abandoned State = "abandoned"
)

// States lists every state, the open ones first.
func States() []State {
	return []State{Pending, Approved, Dispatched, Unknown, Succeeded, Failed, Rejected, Expired, Cancelled, Abandoned}
}

// Open reports whether a ticket in this state holds its place in the lane.
func (s State) Open() bool { return s.Unsent() || s == Dispatched || s == Unknown }

// Unsent reports whether a ticket in this state is open and can still be stopped.
func (s State) Unsent() bool { return s == Pending || s == Approved }

// Settled reports whether waiting for a ticket is over: it is final, or it needs a person.
func (s State) Settled() bool { return !s.Open() || s == Unknown }
