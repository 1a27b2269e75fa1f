package all_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/inturn-gateway/inturn/channels"
	"github.com/inturn-gateway/inturn/channels/all"
	"github.com/inturn-gateway/inturn/channels/describe"
	"github.com/inturn-gateway/inturn/channels/section"
	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/harness/channeltest"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/config"
	"github.com/inturn-gateway/inturn/lanes/config/yamlfile"
	"github.com/inturn-gateway/inturn/lanes/expr"
	"github.com/inturn-gateway/inturn/lanes/routing"
)

// memo is a whole channel, as small as one can be. It appends {text} to a list in memory. Since the
// API has no fields for it, its calls are made by naming an action and are shown in the HTTP fields.
type memo struct{}

type memoKeys struct {
	Memo string `json:"memo,omitzero"`
}

type memoCall struct {
	Text string `json:"text"`
}

func (memo) Info() *channels.Info {
	return &channels.Info{Name: "memo", Article: "a", Title: "memo", Key: "memo", TargetKeys: memoKeys{}, ActionKeys: struct{}{}}
}

func (memo) ReadTarget(_ string, at *yamlfile.Rest, policy *events.Policy) channels.Target {
	var keys memoKeys
	if !at.Decode(&keys) {
		return nil
	}
	policy.Timeout = events.Duration(time.Second)
	return &memoTarget{name: keys.Memo}
}

func (memo) Uses(*api.Request) bool                            { return false }
func (memo) Identify(call *events.Call, id *channels.Identity) { id.Bytes(call.Payload) }

func (memo) ShowCall(call *events.Call) api.Call {
	var c memoCall
	_ = json.Unmarshal(call.Payload, &c) // Build wrote it
	return api.Call{Body: c.Text}
}

func (memo) ShowResult(r *events.Result) api.Result { return api.Result{Body: new(string(r.Payload))} }
func (memo) CallSections(c *api.Call) []section.Section {
	return section.Of("text", section.Text, c.Body)
}
func (memo) Line(c *api.Call) string                      { return c.Body }
func (memo) PublicLine(*api.Call) string                  { return "a memo" }
func (memo) ResultSections(*api.Result) []section.Section { return nil }
func (memo) Verdict(r *api.Result) string                 { return "noted: " + *r.Body }
func (memo) Output(*api.Result) (stdout, stderr []byte)   { return nil, nil }

type memoTarget struct {
	name   string
	action *channels.Action
}

func (*memoTarget) Channel() channels.Channel { return memo{} }
func (t *memoTarget) Destination() string     { return "memo:" + t.name }
func (t *memoTarget) SenderKey() string       { return t.name }

func (t *memoTarget) AddAction(a *channels.Action, at *yamlfile.Rest) channels.Patterns {
	if !at.Decode(&struct{}{}) {
		return nil
	}
	t.action, a.Params = a, []channels.Param{{Name: "text", Always: true, Required: true}}
	return t
}

func (*memoTarget) Expand(*api.Request) error  { return nil }
func (*memoTarget) Example(string) api.Request { return api.Request{} }
func (*memoTarget) Hazard() (risk, fix string) { return "", "" }

func (t *memoTarget) Parse(req *api.Request) (channels.Request, error) {
	return &memoRequest{memoCall{req.Params["text"]}, t.action}, nil
}

func (t *memoTarget) Reparse(call *events.Call) (channels.Request, error) {
	r := &memoRequest{action: t.action}
	return r, json.Unmarshal(call.Payload, &r.memoCall)
}

func (*memoTarget) Connect(channels.Env) (channels.Sender, error) { return new(memoSender), nil }

type memoRequest struct {
	memoCall
	action *channels.Action
}

func (r *memoRequest) Match(bool) (channels.Match, error) {
	return channels.Match{Hit: channels.Hit{Action: r.action, Pattern: r.action.Match[0], LaneValues: []string{r.Text}}}, nil
}

func (r *memoRequest) Build(*events.Policy) (call events.Call, mustAsk []string, err error) {
	payload, err := json.Marshal(r.memoCall)
	return events.Call{Channel: "memo", Payload: payload}, nil, err
}

func (*memoRequest) Fact(string) expr.Value { return nil }

type memoSender struct {
	texts  []string
	closed bool
}

func (s *memoSender) Check(context.Context) error { return nil }
func (s *memoSender) Close()                      { s.closed = true }

func (s *memoSender) Send(_ context.Context, d channels.Dispatch) events.Evidence {
	s.texts = append(s.texts, memo{}.ShowCall(d.Call).Body)
	return events.Evidence{Outcome: events.Succeeded, Result: &events.Result{Payload: []byte(strings.Join(s.texts, ", "))}}
}

// withMemo lists the channel for the length of a test, and returns a configuration that uses it.
func withMemo(t *testing.T, name string) *config.Config {
	t.Helper()
	if listed := all.Channels; all.Named("memo") == nil {
		all.Channels = append(slices.Clip(listed), memo{})
		t.Cleanup(func() { all.Channels = listed })
	}
	return channeltest.Must(config.Parse("inturn.yaml", []byte(
		"targets: {t: {memo: "+name+"}}\nactions: {note: {target: t, match: any, lane: 'note-{text}', approval: allow}}")))
}

func note(cfg *config.Config, text string) routing.Plan {
	return channeltest.Must(cfg.Route(&api.Request{Action: "note", Params: map[string]string{"text": text}}))
}

func TestAChannelNeedsOnlyToBeListed(t *testing.T) {
	cfg := withMemo(t, "list")
	plan := note(cfg, "Milk")
	channeltest.WantEqual(t, "plan", fmt.Sprintln(plan.Lane, plan.Policy.Approval, plan.Call.Destination), "note-milk allow memo:list\n")
	channeltest.WantEqual(t, "rerouted", channeltest.Must(cfg.Reroute(&events.Admission{Call: plan.Call, Policy: plan.Policy}, routing.Origin{})), plan)
	channeltest.WantEqual(t, "with the marker", note(cfg, "[redacted]").Policy.Approval, events.Ask)
	channeltest.WantEqual(t, "line", describe.Line(describe.ShowCall(&plan.Call, 0)), "Milk")
	for name, changed := range variations(t, plan.Call) {
		if card(changed) == card(plan.Call) || changed.Fingerprint() == plan.Call.Fingerprint() {
			t.Errorf("%s escapes the card or the fingerprint", name)
		}
	}
	identity := func(text string) uint64 { return all.Identify("agent", &events.Admission{Call: note(cfg, text).Call}) }
	first := identity("a")
	channeltest.WantEqual(t, "repeats", []bool{first == identity("a"), first == identity("b")}, []bool{true, false})

	_, err := cfg.Route(&api.Request{Target: "t", Command: "ls"})
	channeltest.WantEqual(t, "refuses other fields", strings.Contains(fmt.Sprint(err), "t is a memo target"), true)
	_, err = config.Parse("inturn.yaml", []byte("targets: {t: {memo: list, ca: x}}"))
	channeltest.WantEqual(t, "refuses other keys", fmt.Sprint(err), "inturn.yaml:1: targets.t.ca: this key is for HTTP targets; remove it")
}

func TestAPersistentSenderOutlastsAReload(t *testing.T) {
	var connector channels.Connector
	load := func(name string) (*channels.Set, *memoSender, string) {
		cfg := withMemo(t, name)
		set, plan := channeltest.Must(connector.Connect(cfg.Channels(), nil)), note(cfg, "x")
		e := set.Send(t.Context(), channels.Dispatch{Call: &plan.Call, Policy: &plan.Policy})
		return set, channeltest.Must(set.SenderFor(&plan.Call)).(*memoSender), describe.Verdict(describe.ShowResult(e.Result))
	}
	first, sender, _ := load("list")
	second, _, verdict := load("list")
	first.Close()
	first.Close()
	channeltest.WantEqual(t, "with the same settings", fmt.Sprintf("%s; closed: %t", verdict, sender.closed), "noted: x, x; closed: false")

	third, _, verdict := load("other")
	defer third.Close()
	second.Close()
	channeltest.WantEqual(t, "with others", fmt.Sprintf("%s; closed: %t", verdict, sender.closed), "noted: x; closed: true")
}
