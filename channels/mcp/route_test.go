package mcp_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/harness/channeltest"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/config"
	"github.com/inturn-gateway/inturn/lanes/routing"
)

const actions = `
actions:
  look:  {target: t, match: ["read_*", list_directory], read: true, approval: allow}
  mail:  {target: t, match: read_and_delete_mail}
  write: {target: t, match: [write_file, edit_file], lane: "file-{args.path}"}
  move:  {target: t, match: move, lane: "to-{args.to.id|args.id}"}
  pay:   {target: t, match: "pay*", conditions: [{when: 'tool == "pay" && args.amount < 10', approval: allow}]}
  never: {target: t, match: ["*_all", prompts/get], approval: deny}
`

// routed says in brief what becomes of a request.
func routed(t *testing.T, cfg *config.Config, req api.Request) string {
	req.Target = "t"
	plan, err := cfg.Route(&req)
	if err != nil {
		return err.Error()
	}
	channeltest.WantEqual(t, "routed again", channeltest.Must(cfg.Reroute(&events.Admission{Call: plan.Call, Policy: plan.Policy}, routing.Origin{})).Call, plan.Call)
	return fmt.Sprintf("%s in %s: %s", plan.Policy.Action, plan.Lane, plan.Policy.Approval)
}

func parse(keys, more string) (*config.Config, error) {
	return config.Parse("inturn.yaml", []byte("targets: {t: {"+keys+"}}\n"+more))
}

func TestRouting(t *testing.T) {
	cfg := channeltest.Must(parse("mcp: {command: [server]}", actions))
	for _, c := range [][3]string{
		{"read_file", ``, "look in _read-t: allow"},
		{"read_and_delete_mail", `{}`, "mail in t: ask"},
		{"write_file", `{"path": "a.txt"}`, "write in file-a-txt: ask"},
		{"move", `{"to": {"id": 7}}`, "move in to-7: ask"},
		{"move", `{"id": "7"}`, "move in to-7: ask"},
		{"pay", `{"amount": 9}`, "pay in t: allow"},
		{"pay", `{"amount": 10}`, "pay in t: ask"},
		{"get_file", `null`, " in t: ask"},
		{"resources/read", `{"uri": "a"}`, " in _read-t: allow"},
		{"prompts/get", `{}`, "the action never denies prompts/get"},
		{"read_all", `{}`, "the action never denies *_all"},
		{"write_file", `{}`, "args.path, which is missing"},
		{"write_file", `{"path": 7.0}`, "args.path, which is missing"},
		{"write_file", `{"path": "a", "Path": "b"}`, "more than once"},
		{"write_file", `{"path": "a", "path": "b"}`, "not valid JSON"},
		{"read_file", `{}, "name": "write_file"`, "goes on after its JSON value"},
		{"read_file", `"{}"`, "must be a JSON object"},
		{"read_file", `{"a": "` + strings.Repeat("x", api.MaxBodyBytes) + `"}`, "over the limit"},
		{"resources/read", `{"_meta": {}}`, "the gateway sets _meta"},
		{"", `{}`, "names no tool"},
		{"a\nb", `{}`, "is not the name of a tool"},
		{`a,"arguments":`, `{}`, " in t: ask"},
	} {
		wantWords(t, c[0], routed(t, cfg, api.Request{Tool: c[0], Arguments: []byte(c[1])}), c[2])
	}
	wantWords(t, "by its action", routed(t, cfg, api.Request{Action: "mail"}), "mail in t: ask")
	wantWords(t, "another's tool", routed(t, cfg, api.Request{Action: "look", Tool: "write_file"}), "needs a tool that matches read_* or list_directory")
	wantWords(t, "an example", routed(t, cfg, cfg.Actions["move"].Example("x")), "move in to-x: ask")
}

func TestResourcesAreNoWayAroundAGuardedRead(t *testing.T) {
	cfg := channeltest.Must(parse("mcp: {command: [server]}", `actions: {look: {target: t, match: "read_*", read: true}, rest: {target: t, match: "*", approval: allow}}`))
	wantWords(t, "a resource", routed(t, cfg, api.Request{Tool: "resources/read"}), " in _read-t: ask")
	wantWords(t, "their list", routed(t, cfg, api.Request{Tool: "resources/list"}), " in _read-t: allow")
}

func TestEachSpellingOfAFileHasOneLane(t *testing.T) {
	home := channeltest.Must(filepath.EvalSymlinks(t.TempDir()))
	channeltest.Check(os.Mkdir(home+"/docs", 0o700))
	channeltest.Check(os.Symlink("docs", home+"/link"))
	cfg := channeltest.Must(parse(fmt.Sprintf("mcp: {command: [npx, -y, server, %q], env: {HOME: %q}}", home+"/link", home), actions))
	lane := func(cfg *config.Config, path string) string {
		return routed(t, cfg, api.Request{Tool: "write_file", Arguments: fmt.Appendf(nil, `{"path": "%s"}`, path)})
	}
	for _, path := range []string{"b", "a/../b", "./b/", `\u0062`, "B", "../link/b", "../docs/b", "~/docs/b", home + "/docs/b", home + "//link/a/../b"} {
		channeltest.WantEqual(t, path, lane(cfg, path), "write in file-b: ask")
	}
	channeltest.WantEqual(t, "another file", lane(cfg, "a/b"), "write in file-a-b: ask")
	remote := channeltest.Must(parse(`mcp: {url: "https://mcp.example/mcp", roots: [/srv]}`, actions))
	channeltest.WantEqual(t, "on a remote server", lane(remote, "/srv/b"), "write in file-b: ask")
}

func TestFaultsInTheSettings(t *testing.T) {
	const local = "mcp: {command: [server]}"
	for _, c := range [][3]string{
		{"mcp: {}", "", "give either command"},
		{`mcp: {command: [a], url: "https://a.example"}`, "", "give either command"},
		{"mcp: {command: npx -y server}", "", "write it as a list"},
		{local + ", credential: {bearer: {vault: a}}", "", "is for a server with a url"},
		{"mcp: {command: [a], env: {KEY: {valt: a}}}", "", `did you mean "vault"`},
		{`mcp: {url: "https://a.example", env: {A: b}}`, "", "is for a server with a command"},
		{`mcp: {url: "http://a.example"}, credential: {bearer: {vault: a}}`, "", "in the clear"},
		{`mcp: {url: "http://a.example", headers: {Key: {vault: a}}}`, "", "in the clear"},
		{local, "a: {target: t, match: POST /a}", "is not the name of a tool"},
		{local, `a: {target: t, match: "a*"}, b: {target: t, match: "*b"}`, "neither is the more specific"},
		{local, "a: {target: t, match: resources/read}", "read: true"},
		{local, `a: {target: t, match: a, lane: "x-{json.id}"}`, "{args.NAME}"},
	} {
		_, err := parse(c[0], "actions: {"+c[1]+"}")
		wantWords(t, c[0]+c[1], fmt.Sprint(err), c[2])
	}
}
