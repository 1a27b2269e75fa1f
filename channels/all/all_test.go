package all_test

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/inturn-gateway/inturn/channels/all"
	"github.com/inturn-gateway/inturn/channels/describe"
	"github.com/inturn-gateway/inturn/channels/section"
	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/harness/channeltest"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/config"
)

const settings = `
ssh_config: none
targets:
  web: {url: "https://web.example", idempotency_header: Once, headers: {Version: "1"}}
  host: {ssh: me@host.example}
  files: {mcp: {command: [server]}}
  db: {postgres: "postgres://app@db.example/shop"}
actions:
  write: {target: web, match: POST /write, ticket_field: ticket}
`

// samples has, for each channel, requests whose calls together set every field that its calls can have.
var samples = map[string][]string{
	"http": {`{"target": "web", "method": "POST", "path": "/write?q=1", "headers": {"If-Match": "7"}, "json": {"a": "b"}}`},
	"mcp":  {`{"target": "files", "tool": "write_file", "arguments": {"path": "a"}}`},
	"ssh":  {`{"target": "host", "command": "tee /etc/motd", "stdin": "hello"}`},
	"postgres": {
		`{"target": "db", "select": "select $1", "args": [1]}`,
		`{"target": "db", "execute": "delete from t", "max_rows": 1}`,
	},
}

func sampleCalls(t *testing.T, channel string) (calls []events.Call) {
	t.Helper()
	cfg := channeltest.Must(config.Parse("inturn.yaml", []byte(settings)))
	for _, text := range samples[channel] {
		var req api.Request
		channeltest.Check(json.Unmarshal([]byte(text), &req))
		call := channeltest.Must(cfg.Route(&req)).Call
		channeltest.WantEqual(t, "the channel of "+text, call.ChannelName(), channel)
		calls = append(calls, call)
	}
	if calls == nil {
		t.Fatalf("the channel %s has no sample", channel)
	}
	return calls
}

// card is all that a reviewer is shown of a call.
func card(call events.Call) string {
	shown := describe.ShowCall(&call, 0)
	return fmt.Sprintf("%q %q %#v", shown.Target, shown.Destination, describe.Call(shown))
}

func TestNoFieldEscapesTheFingerprint(t *testing.T) {
	var empty events.Call
	seen := map[string]string{empty.Fingerprint(): "nothing"}
	for field := range reflect.TypeFor[events.Call]().Fields() {
		var call events.Call
		change(t, reflect.ValueOf(&call).Elem().FieldByIndex(field.Index))
		if other, same := seen[call.Fingerprint()]; same {
			t.Errorf("a call with %s has the fingerprint of one with %s", field.Name, other)
		}
		seen[call.Fingerprint()] = field.Name
	}
}

func TestNoFieldEscapesTheCard(t *testing.T) {
	covered := map[string]bool{"Channel": true, "Payload": true} // HTTP and SSH set neither
	for _, channel := range all.Channels {
		for _, call := range sampleCalls(t, channel.Info().Name) {
			for name, changed := range variations(t, call) {
				covered[name] = true
				if card(changed) == card(call) {
					t.Errorf("%s: the card does not show %s", channel.Info().Name, name)
				}
				if changed.Fingerprint() == call.Fingerprint() {
					t.Errorf("%s: the fingerprint does not cover %s", channel.Info().Name, name)
				}
			}
		}
	}
	for field := range reflect.TypeFor[events.Call]().Fields() {
		if !covered[field.Name] {
			t.Errorf("no sample sets %s", field.Name)
		}
	}
}

// variations returns the call with each field that it sets changed, and each member of its payload.
func variations(t *testing.T, call events.Call) map[string]events.Call {
	calls := map[string]events.Call{}
	for field, value := range reflect.ValueOf(call).Fields() {
		if !value.IsZero() && field.Name != "Payload" {
			changed := call
			change(t, reflect.ValueOf(&changed).Elem().FieldByIndex(field.Index))
			calls[field.Name] = changed
		}
	}
	var members map[string]jsontext.Value
	if call.Payload != nil {
		channeltest.Check(json.Unmarshal(call.Payload, &members))
	}
	for name := range members {
		without, changed := maps.Clone(members), call
		delete(without, name)
		changed.Payload = channeltest.Must(json.Marshal(without))
		calls["the payload's "+name] = changed
	}
	return calls
}

// change gives a field another value, without touching what the old one shares with others.
func change(t *testing.T, field reflect.Value) {
	t.Helper()
	switch field.Kind() {
	case reflect.String:
		field.SetString(field.String() + "x")
	case reflect.Bool:
		field.SetBool(!field.Bool())
	case reflect.Int, reflect.Int64:
		field.SetInt(field.Int() + 1)
	case reflect.Pointer:
		field.Set(reflect.New(field.Type().Elem()))
	case reflect.Slice:
		field.Set(reflect.Append(field.Slice3(0, field.Len(), field.Len()), reflect.Zero(field.Type().Elem())))
	case reflect.Map:
		field.Set(reflect.ValueOf(map[string]string{"Other": "x"}))
	default:
		t.Fatalf("this test cannot change a %s", field.Type())
	}
}

// A field that no channel claims would be accepted for any target, and then neither shown nor sent.
func TestEachFieldOfARequestHasOneOwner(t *testing.T) {
	common := []string{"Target", "Action", "Params", "Reason", "Key", "After", "Timeout", "Read", "Traceparent", "Tracestate", "Traceparent", "Tracestate"}
	for _, field := range reflect.VisibleFields(reflect.TypeFor[api.Request]()) {
		if field.Anonymous {
			continue
		}
		var req api.Request
		change(t, reflect.ValueOf(&req).Elem().FieldByIndex(field.Index))
		owners := 0
		if slices.Contains(common, field.Name) {
			owners++
		}
		for _, channel := range all.Channels {
			if channel.Uses(&req) {
				owners++
			}
		}
		if owners != 1 {
			t.Errorf("%s belongs to %d channels, counting routing as one", field.Name, owners)
		}
	}
}

func TestACallOfAnUnknownChannelWarns(t *testing.T) {
	sections := describe.Call(api.Call{Channel: "later"})
	if len(sections) != 1 || sections[0].Kind != section.Warning {
		t.Errorf("got %+v", sections)
	}
}
