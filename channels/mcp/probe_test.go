package mcp_test

import (
	"testing"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/harness/channeltest"
	"github.com/inturn-gateway/inturn/lanes/api"
)

func TestAPreviewAndACheckCallATool(t *testing.T) {
	f, _ := newLocal(t, `actions:
  save:
    target: t
    match: hold
    preview: {tool: echo, arguments: {path: "{args.path}", backup: "{args.path}.old", size: "{args.size}", head: 10}}
    check: {tool: echo, arguments: {for: "{ref}"}, applied: '!answer.is_error && answer.json["for"] == ref'}
  stop: {target: t, match: die, preview: {tool: hold}}`)
	request := api.Request{Tool: "hold", Arguments: []byte(`{"path": "a\", \"x\": \"", "size": 7, "content": "new\n"}`)}
	p := f.Preview(request)
	channeltest.WantEqual(t, "before", p.Before, `{
  "backup": "a\", \"x\": \".old",
  "head": 10,
  "path": "a\", \"x\": \"",
  "size": 7
}
`)
	channeltest.WantEqual(t, "after", p.After, "new\n")
	channeltest.WantEqual(t, "the check", f.Finding(request).Outcome, events.Succeeded)
	wantWords(t, "a missing argument", f.Preview(api.Request{Tool: "hold"}).Error, "exactly once")
	wantWords(t, "a tool that writes", f.Preview(api.Request{Tool: "die"}).Error, "for a write")
}
