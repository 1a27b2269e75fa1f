package events

// Preview is what a card shows of a call's effect. Its texts hold no secret and no hidden value.
type Preview struct {
	// State is a hash of the resource as it was read, apart from the ignored fields. The send waits
	// for a read that gives the same. It is empty if nothing was read.
	State string `json:"state,omitzero"`
	Change
}

// Change is the part of a [Preview] that reviewers see.
type Change struct {
	Before string `json:"before,omitzero"`
	After  string `json:"after,omitzero"`
	Diff   string `json:"diff,omitzero"`  // unified, from Before to After
	Basis  Basis  `json:"basis,omitzero"` // empty if After is not known

	Absent  bool `json:"absent,omitzero"`  // the resource does not exist yet
	Removes bool `json:"removes,omitzero"` // the call deletes it
	// Drift is, on a reopened ticket, the difference from the Before that had been approved.
	Drift string `json:"drift,omitzero"`

	Error     string   `json:"error,omitzero"`   // why the preview, or its second half, is missing
	Remarks   []string `json:"remarks,omitzero"` // in the gateway's words
	Ignored   []string `json:"ignored,omitzero"` // the fields that are neither shown nor compared
	Truncated bool     `json:"truncated,omitzero"`
	// Precondition names the header that makes the target refuse the write if the resource changes
	// after the last read.
	Precondition string `json:"precondition,omitzero"`
}

// Size counts the bytes of the texts.
func (c *Change) Size() int {
	return len(c.Before) + len(c.After) + len(c.Diff) + len(c.Drift) + len(c.Error)
}

// Basis says where a preview's After comes from.
type Basis string

// The bases.
const (
	FromDryRun  Basis = "dry-run" // the target's own answer
	FromRequest Basis = "request" // the request, set against the resource
	FromPlan    Basis = "plan"    // how the target would go about it
)

// Precondition is a header that the gateway adds to an attempt, such as If-Match.
type Precondition struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// Check is one run of an action's check. The Outcome of its event is Succeeded if the check found
// the call applied, Failed if it did not, and Unknown if it could not tell.
type Check struct {
	// Definition is a hash of the check's settings. Two runs are compared only if they share it.
	Definition string  `json:"definition"`
	Result     *Result `json:"result,omitzero"`
	Error      string  `json:"error,omitzero"`
}
