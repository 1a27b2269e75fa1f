package page

import (
	"net/http"
	"strings"

	"github.com/inturn-gateway/inturn/channels/describe"
	"github.com/inturn-gateway/inturn/channels/section"
	"github.com/inturn-gateway/inturn/cmd/internal/httpio"
	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/api"
)

// earlierTickets is how many of the tickets before it an open ticket shows.
const earlierTickets = 3

// ticketView is all that the page shows of one ticket. Sections stand in for its request and its
// result, so the page knows no channel.
type ticketView struct {
	api.Ticket
	Call       []sectionView `json:"call"`
	Change     []sectionView `json:"change"`
	Finding    []sectionView `json:"finding"`
	Answer     []sectionView `json:"answer"`
	Running    *outputView   `json:"running,omitzero"`
	Verdict    string        `json:"verdict,omitzero"`
	Unfinished bool          `json:"unfinished,omitzero"`
	Refusal    string        `json:"refusal,omitzero"` // why this reviewer cannot decide it
	MayStop    bool          `json:"may_stop,omitzero"`

	Events  []api.Event `json:"events"`
	Omitted int         `json:"omitted,omitzero"`
	Grant   *api.Event  `json:"grant,omitzero"`
	Earlier []row       `json:"earlier"`
}

// sectionView carries bytes where a section may hold text that is not UTF-8.
type sectionView struct {
	Label   string       `json:"label"`
	Kind    section.Kind `json:"kind"`
	Content []byte       `json:"content,omitempty"`
	Fields  []fieldView  `json:"fields,omitempty"`
	Source  []byte       `json:"source,omitempty"`
	Minor   bool         `json:"minor,omitzero"`
}

type fieldView struct {
	Name   []byte `json:"name,omitempty"`
	Value  []byte `json:"value,omitempty"`
	Detail []byte `json:"detail,omitempty"`
	Binary bool   `json:"binary,omitzero"`
}

func (p *page) ticket(w http.ResponseWriter, r *http.Request) error {
	who := reviewer(r)
	story, err := p.gw.Story(r.Context(), who, r.URL.Query().Get("ref"))
	if err != nil {
		return err
	}
	t := &story.Ticket
	view := ticketView{
		Ticket: *t, Call: viewSections(describe.Call(t.Request)),
		Answer: viewSections(describe.Result(t.Result)), Verdict: describe.Verdict(t.Result), Unfinished: describe.Unfinished(t),
		Change: viewSections(describe.Preview(t)), Finding: viewSections(describe.Check(t.Check)),
		Events: story.Events, Omitted: story.Omitted, Grant: story.Grant, Earlier: p.earlier(r, t),
	}
	view.Request, view.Result = api.Call{Target: t.Request.Target, Destination: t.Request.Destination, Timeout: t.Request.Timeout}, nil
	if t.Preview != nil { // the sections hold the rest
		view.Preview = &api.Preview{TakenAt: t.Preview.TakenAt, Compared: t.Preview.Compared}
	}
	if t.Check != nil {
		view.Check = &api.Check{CheckedAt: t.Check.CheckedAt}
	}
	view.Running, view.Output = viewOutput(t.Output), nil
	if t.State == lanes.Pending || t.State == lanes.Unknown {
		if err := p.gw.MayDecide(who, t); err != nil {
			view.Refusal, view.Offer = err.Error(), nil
		}
	}
	view.MayStop = t.State.Unsent() && p.gw.MayStop(r.Context(), who, t.Ref)
	if err := writeJSON(w, view); err != nil {
		return err
	}
	if r.Method != http.MethodHead && httpio.Flush(w) {
		p.gw.Shown(who, *t)
	}
	return nil
}

// earlier returns the tickets just before one in its lane, the nearest first. It leaves out any
// that cannot be read, such as the numbers that a recovery skipped.
func (p *page) earlier(r *http.Request, t *api.Ticket) (rows []row) {
	if strings.HasPrefix(t.Lane, events.ReadLanePrefix) {
		return nil
	}
	for back := uint64(1); back <= earlierTickets && back < t.Ticket; back++ {
		ref := api.Ref{Lane: t.Lane, Ticket: t.Ticket - back}
		if before, err := p.gw.Ticket(r.Context(), reviewer(r), ref.String(), 0); err == nil {
			rows = p.appendRows(rows, reviewer(r), before)
		}
	}
	return rows
}

func viewSections(sections []section.Section) []sectionView {
	views := make([]sectionView, len(sections))
	for i, s := range sections {
		views[i] = sectionView{Label: s.Label, Kind: s.Kind, Content: []byte(s.Content), Source: []byte(s.Source), Minor: s.Minor}
		for _, f := range s.Fields {
			views[i].Fields = append(views[i].Fields, fieldView{[]byte(f.Name), []byte(f.Value), []byte(f.Detail), f.Binary})
		}
	}
	return views
}
