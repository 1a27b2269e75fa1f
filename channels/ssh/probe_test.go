package ssh_test

import (
	"fmt"
	"os"
	"os/user"
	"strings"
	"testing"

	"github.com/inturn-gateway/inturn/channels/ssh/shell"
	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/harness/channeltest"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/config"
)

func TestOpenSSHPreviewsAndChecks(t *testing.T) {
	s := startOpenSSH(t)
	f := channeltest.New(t, fmt.Sprintf("ssh: '%s@%s', ssh_config: none, known_hosts: %s, credential: {ssh_key: {file: %s}}",
		channeltest.Must(user.Current()).Username, s.addr, s.path("known_hosts"), s.path("client")),
		fmt.Sprintf(`actions: {save: {target: t, match: "save {name}", preview: {command: "cd %s && cat ./{name}.conf"},
			check: {command: "grep -q {ref} %[1]s/{name}.conf", applied: answer.exit_code == 0}}}`, s.dir))
	save := func(name string) api.Request {
		return api.Request{Command: shell.Quote([]string{"save", name}), Stdin: "port 81\n"}
	}
	for _, name := range []string{"app", "it's; touch made", "$(touch made) `touch made`"} {
		if p := f.Preview(save(name)); p.Before != "" || p.State == "" || len(p.Remarks) != 1 {
			t.Errorf("%q, which is not there yet, gave %+v", name, p)
		}
		s.write(name+".conf", "port 80\n")
		if p := f.Preview(save(name)); !strings.Contains(p.Diff, "-port 80\n+port 81\n") {
			t.Errorf("%q gave %+v", name, p)
		}
	}
	if _, err := os.Stat(s.path("made")); err == nil {
		t.Error("a value was run as a command")
	}
	if p := f.Preview(save("../app")); p.State != "" || !strings.Contains(p.Error, "was not run") {
		t.Errorf("a value that climbs gave %+v", p)
	}
	channeltest.WantEqual(t, "before the write", f.Finding(save("app")).Outcome, events.Failed)
	s.write("app.conf", "# t:42\n")
	channeltest.WantEqual(t, "after the write", f.Finding(save("app")).Outcome, events.Succeeded)
}

func TestAFieldMayStandOnlyWhereItsValueStaysData(t *testing.T) {
	for command, want := range map[string]string{
		`cat "{name}"`: "could be run", `cat '{name}'`: "could be run", "echo `cat {name}`": "could be run", `{name} --status`: "could be run",
		`cat \{name}`: "could be run", `cat a > {name}`: "could be run", `cat {other}`: "unknown field",
		`echo "$(cat {name})" ${name} | awk '{print}'`: "<nil>",
	} {
		_, err := config.Parse("inturn.yaml", fmt.Appendf(nil,
			`{ssh_config: none, targets: {t: {ssh: a@127.0.0.1}}, actions: {a: {target: t, match: "save {name}", preview: {command: %q}}}}`, command))
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %q", command, err, want)
		}
	}
}
