package setup

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	httpchannel "github.com/inturn-gateway/inturn/channels/http"
	"github.com/inturn-gateway/inturn/cmd/internal/explain"
	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/config"
	"github.com/inturn-gateway/inturn/lanes/routing"
)

// withDefaults adds what the command's flags would, and moves to an empty folder and home.
func withDefaults(t *testing.T, o Options) Options {
	t.Helper()
	t.Chdir(t.TempDir())
	t.Setenv("HOME", t.TempDir())
	o.Path, o.Listen, o.NATSListen = filepath.Join("etc", "inturn.yaml"), config.DefaultListen, config.DefaultNATSListen
	o.Agent, o.Reviewer = "agent", "reviewer"
	return o
}

func write(t *testing.T, o Options) (*Result, *config.Config) {
	t.Helper()
	result, err := Write(withDefaults(t, o))
	if err != nil {
		t.Fatal(err)
	}
	cfg, err := config.Inspect(result.Config)
	if err != nil {
		t.Fatal(err)
	}
	return result, cfg
}

func TestOnlyHashesOfTheTokensAreKept(t *testing.T) {
	result, cfg := write(t, Options{})
	text, err := os.ReadFile(result.Config)
	if err != nil {
		t.Fatal(err)
	}
	for i, identity := range []Identity{result.Agent, result.Reviewer} {
		if want := fmt.Sprintf("%x", sha256.Sum256([]byte(identity.Token))); cfg.Tokens[i].SHA256 != want || string(cfg.Tokens[i].Role) != identity.Name {
			t.Errorf("%s: got %+v, want the hash %s", identity.Name, cfg.Tokens[i], want)
		}
		if strings.Contains(string(text), identity.Token) {
			t.Errorf("the file holds the token of %s", identity.Name)
		}
	}
	guide, err := result.Guide("/opt/my tools/inturn")
	if n := strings.Count(guide, result.Reviewer.Token); err != nil || n != 1 || !strings.Contains(guide, "-- '/opt/my tools/inturn' mcp") {
		t.Errorf("the reviewer's token is shown %d times, with error %v:\n%s", n, err, guide)
	}
}

func TestAnExistingFileIsLeftAlone(t *testing.T) {
	o := withDefaults(t, Options{})
	o.Path = "inturn.yaml"
	if err := os.WriteFile(o.Path, []byte("mine"), 0o600); err != nil {
		t.Fatal(err)
	}
	_, err := Write(o)
	if text, _ := os.ReadFile(o.Path); string(text) != "mine" || !strings.Contains(fmt.Sprint(err), "exists") {
		t.Errorf("the file holds %q after error %v", text, err)
	}
}

func TestFlagsReachTheFileAsText(t *testing.T) {
	const odd = "a: b #{c}\n\"é\\"
	_, cfg := write(t, Options{URL: "https://api.example/v2", TokenFile: odd, SSH: "me@[::1]:2200", SSHName: "007"})
	want, _ := filepath.Abs(odd)
	if got := cfg.Targets["api"].Remote.(*httpchannel.Target).Credential.Bearer.File; got != want {
		t.Errorf("the token's file is %q, want %q", got, want)
	}
	if got := cfg.Targets["007"].Destination; got != "ssh://me@[::1]:2200" {
		t.Errorf("the host is %s", got)
	}
}

func TestBadFlagsWriteNothing(t *testing.T) {
	for want, o := range map[string]Options{
		`did you mean "github"?`: {Services: []string{"gitub"}},
		"describe one service":   {Services: []string{"github", "stripe"}, URL: "https://a.example"},
		"has no address":         {TokenEnv: "A"},
		"not its value":          {URL: "https://a.example", TokenEnv: "sk_hunter2"},
		"in the clear":           {URL: "http://a.example", TokenEnv: "A"},
		"not a web address":      {URL: "a.example"},
		"its own name":           {URL: "https://a.example", Name: "host", SSH: "h"},
	} {
		o = withDefaults(t, o)
		_, err := Write(o)
		if _, missing := os.Stat(o.Path); missing == nil || !strings.Contains(fmt.Sprint(err), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("got %v, want %s and no file", err, want)
		}
	}
}

func TestReadyConfigurations(t *testing.T) {
	_, cfg := write(t, Options{Services: Services()})
	if len(cfg.Warnings) > 0 {
		t.Errorf("warnings: %v", cfg.Warnings)
	}
	for name, a := range cfg.Actions {
		if plan, err := cfg.Route(new(a.Example("x"))); a.Policy.Approval != events.Deny && plan.Policy.Action != name {
			t.Errorf("the example of %s matches %q: %v", name, plan.Policy.Action, err)
		}
	}
	for call, want := range map[string]string{
		"github GET /repos/o/r/pulls?state=open":               "allow _read-github",
		"github GET /repos/o/r/branches/fix%2Fa":               "allow _read-github",
		"github GET /repos/o/r/secret-scanning/alerts":         "ask _read-github",
		"github GET /repositories/1/secret-scanning/alerts":    "ask _read-github",
		"github GET /orgs/o/hooks":                             "ask _read-github",
		"github POST /repos/O/R/issues":                        "ask github-o-r",
		"github PUT /repos/o/r/pulls/7/merge":                  "ask github-o-r",
		"github DELETE /repos/o/r":                             "ask github-o-r",
		"github POST /repos/o/r/issues/7/comments":             "ask github-o-r",
		"github PATCH /repositories/1/issues/7":                "deny ",
		"github POST /user/repos":                              "ask github",
		"stripe GET /v1/customers/cus_A":                       "allow _read-stripe",
		"stripe GET /v1/payment_intents/pi_A":                  "ask _read-stripe",
		"stripe POST /v1/customers/cus_A":                      "ask stripe-cus_a",
		"stripe POST /v1/subscriptions customer=cus_A":         "ask stripe-cus_a",
		"stripe POST /v1/payment_intents/pi_A/capture":         "ask stripe-pi_a",
		"stripe POST /v1/refunds charge=ch_A":                  "ask stripe-new-refunds",
		"kubernetes GET /apis/apps/v1/deployments":             "allow _read-kubernetes",
		"kubernetes GET /api/v1/secrets":                       "ask _read-kubernetes",
		"kubernetes GET /api/v1/namespaces/a/secrets/b":        "ask _read-kubernetes",
		"kubernetes GET /api/v1/watch/secrets":                 "deny ",
		"kubernetes GET /api/v1/namespaces/a/pods/b/exec":      "deny ",
		"kubernetes GET /api/v1/nodes/a/proxy":                 "deny ",
		"kubernetes POST /api/v1/namespaces/a/configmaps":      "ask kubernetes-a",
		"kubernetes PATCH /apis/g/v1/namespaces/a/kinds/b":     "ask kubernetes-a",
		"kubernetes DELETE /api/v1/namespaces/a":               "ask kubernetes-a",
		"kubernetes PATCH /api/v1/nodes/a":                     "ask kubernetes",
		"kubernetes GET /api/v1/namespaces/a/secrets/b/status": "ask _read-kubernetes",
		"host df -h":                     "allow _read-host",
		"host systemctl status api":      "ask _read-host",
		"host systemctl restart api":     "ask host",
		"host uptime; systemctl stop db": "ask host",
	} {
		target, rest, _ := strings.Cut(call, " ")
		request := &api.Request{Target: target, Command: rest}
		if parts := append(strings.Fields(rest), ""); target != "host" {
			request = &api.Request{Target: target, Method: parts[0], Path: parts[1], Body: parts[2]}
		}
		e, err := explain.Request(cfg, request, routing.Origin{})
		if got := fmt.Sprint(e.Approval, " ", e.Lane); err != nil || got != want {
			t.Errorf("%s: got %q, %v; want %q", call, got, err, want)
		}
	}
}
