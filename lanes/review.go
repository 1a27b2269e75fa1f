package lanes

import (
	"time"

	"github.com/inturn-gateway/inturn/events"
)

// Show records that a reviewer was shown the cards up to a ticket, for those still pending and
// not shown before.
type Show struct {
	By   Actor
	UpTo uint64
}

func (c Show) decide(d *decision) error {
	for t := range d.Tickets(d.Shown + 1) {
		if t.Number > c.UpTo {
			break
		}
		if t.State == Pending {
			d.emit(events.CardShown, t.Number, c.By, "")
		}
	}
	return nil
}

// Verdict is what every decision on a ticket carries.
type Verdict struct {
	By     Actor
	Ticket uint64
	Digest string // optional
	Reason string
	Groups []string // of a reviewer
	// RunTimeReviewer marks a reviewer whose token an admin made. An admin can make any number of them,
	// under any free name, so they count for no quorum and for no list of reviewers.
	RunTimeReviewer bool
}

// Counts refuses a reviewer who may not decide a ticket that has these named reviewers and this quorum.
func (v Verdict) Counts(named events.Reviewers, quorum int) error {
	switch {
	case !named.Admit(v.By.Name, v.Groups):
		return ErrNotReviewer
	case v.RunTimeReviewer && (len(named) > 0 || quorum > 1):
		return ErrRunTimeReviewer
	}
	return nil
}

// review returns the ticket that a reviewer decides. A decision implies that its card was shown.
func (v Verdict) review(d *decision, state State) (*Ticket, error) {
	t, err := d.find(v.Ticket, v.Digest, only(state))
	if err != nil {
		return nil, err
	}
	if err := v.Counts(t.Admission().Policy.Reviewers, t.Accepted.Quorum); err != nil {
		return nil, err
	}
	return t, Show{By: v.By, UpTo: v.Ticket}.decide(d)
}

// Approve is a reviewer's vote for a pending ticket. The vote that fills the quorum approves it,
// which changes the ticket's state and sends nothing.
type Approve struct {
	Verdict
	// For, if set, also makes a grant that covers the job which the ticket is part of.
	For time.Duration
	// SessionOver withholds the grants that the approval would otherwise make.
	SessionOver bool
}

func (c Approve) decide(d *decision) error {
	t, err := c.review(d, Pending)
	if err == nil {
		err = t.checkDigest(c.Digest)
	}
	switch {
	case err != nil:
		return err
	case t.votedBy(c.By.Pseudonym):
		return ErrAlreadyVoted
	case len(t.Votes)+1 < t.Accepted.Quorum:
		d.emit(events.Endorsed, t.Number, c.By, c.Reason).Request = t.Accepted.Request
	default:
		d.approve(t.Accepted, c.By, c.Reason)
		if !t.Accepted.Scope.IsZero() && !c.SessionOver {
			d.emit(events.Granted, t.Number, c.By, "")
		}
	}
	if c.For > 0 && !c.SessionOver && !d.Unordered() {
		e := d.emit(events.Granted, t.Number, c.By, "")
		e.Job, e.Until = jobOf(t.Accepted), e.Time.Add(c.For)
	}
	return nil
}

// Reject ends a pending ticket, whatever votes it has.
type Reject struct{ Verdict }

func (c Reject) decide(d *decision) error {
	if _, err := c.review(d, Pending); err != nil {
		return err
	}
	d.emit(events.Rejected, c.Ticket, c.By, c.Reason)
	return nil
}

// Cancel ends a pending or approved ticket, for its agent or a reviewer whom its action admits. Once
// a ticket is dispatched it is too late: the call may have arrived, and only evidence or a
// resolution can close it.
type Cancel struct{ Verdict }

func (c Cancel) decide(d *decision) error {
	t, err := d.find(c.Ticket, c.Digest, State.Unsent)
	if err == nil && c.By.Name != t.Caller() {
		err = c.Counts(t.Admission().Policy.Reviewers, 1)
	}
	if err != nil {
		return err
	}
	d.emit(events.Cancelled, c.Ticket, c.By, c.Reason)
	return nil
}

// Resolve closes an unknown ticket on a reviewer's word, and so frees its lane. Applied makes it
// succeeded, NotApplied failed and Abandon abandoned. None of them sends it again.
type Resolve struct {
	Verdict
	As events.Resolution
}

func (c Resolve) decide(d *decision) error {
	if _, err := c.review(d, Unknown); err != nil {
		return err
	}
	d.emit(events.Resolved, c.Ticket, c.By, c.Reason).Resolution = c.As
	return nil
}
