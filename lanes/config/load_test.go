package config

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/goccy/go-yaml"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/google/jsonschema-go/jsonschema"
	"github.com/rogpeppe/go-internal/txtar"
	"golang.org/x/text/encoding/unicode"

	"github.com/inturn-gateway/inturn/channels/http"
	"github.com/inturn-gateway/inturn/events"
)

func mustParse(t *testing.T, text string) *Config {
	t.Helper()
	c, err := Parse("inturn.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return c
}

// home makes an empty folder the user's home and the working directory, and writes files into it.
func home(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	t.Chdir(dir)
	t.Setenv("HOME", dir)
	t.Setenv("SSH_AUTH_SOCK", "")
	for name, content := range files {
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, []byte(content), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func faults(t testing.TB) []txtar.File {
	t.Helper()
	archive, err := txtar.ParseFile("testdata/faults.txtar")
	if err != nil {
		t.Fatal(err)
	}
	return archive.Files
}

func TestFaultsNameTheirLineAndFix(t *testing.T) {
	files := faults(t)
	home(t, nil)
	t.Setenv("SET_TOKEN", "hunter2")
	for _, file := range files {
		text := string(file.Data)
		if strings.HasPrefix(text, "actions:") {
			text += "targets: {api: {url: 'https://api.example'}, host: {ssh: host}}\n"
		}
		_, err := Parse("inturn.yaml", []byte(text))
		got := fmt.Sprint(err)
		if !strings.HasPrefix(got, "inturn.yaml:"+file.Name) || strings.Contains(got, "\n") || strings.Contains(got, "hunter2") {
			t.Errorf("%s got %s\nwant inturn.yaml:%s", file.Data, got, file.Name)
		}
	}
}

func TestDefaults(t *testing.T) {
	dir := home(t, nil)
	want := &Config{
		Path: dir + "/inturn.yaml", SHA256: "44136fa355b3678a1146ad16f7e8649e94fb4fc21fe77e8310c060f61caaff8a",
		Listen: "127.0.0.1:7442", NATSListen: "127.0.0.1:7443", Socket: dir + "/data/inturn.sock",
		Data: dir + "/data", KeyFile: dir + "/inturn.key", MarkFile: dir + "/inturn.mark",
		Limits: Limits{
			ResultBytes: 1 << 20, OpenPerLane: 20_000, OpenPerAgent: 120_000, OpenBytesPerAgent: 256 << 20, NewLanesPerMinute: 120_000,
			Waiters: 20_000, WaitersPerAgent: 10_000, StreamsPerAgent: 256, Connections: 16_384, ReadsPerTarget: 256, WritesPerTarget: 1024, InFlight: 2048, OpenBytes: math.MaxInt, Shutdown: 20 * time.Second,
		},
	}
	if diff := cmp.Diff(want, mustParse(t, "{}"), cmpopts.EquateEmpty()); diff != "" {
		t.Error(diff)
	}
}

func TestCleartextCanBeChosen(t *testing.T) {
	mustParse(t, "listen: ':80'\nallow_cleartext: true")
	mustParse(t, "listen: ':443'\ntls: {cert: a, key: b}")
	mustParse(t, "targets: {t: {url: 'http://api.example', allow_cleartext: true, credential: {bearer: {vault: v}}}}")
}

func TestFilesAsEditorsSaveThem(t *testing.T) {
	clean, err := os.ReadFile("testdata/inturn.yaml")
	if err != nil {
		t.Fatal(err)
	}
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(string(clean))
	if err != nil {
		t.Fatal(err)
	}
	want := mustParse(t, string(clean)).Catalog(events.Token{})
	for name, text := range map[string]string{
		"byte order mark": "\ufeff" + string(clean),
		"CRLF":            strings.ReplaceAll(string(clean), "\n", "\r\n"),
		"empty lines":     strings.ReplaceAll(string(clean), "\n", " \n\n"),
		"document marks":  "# top\n---\n" + string(clean) + "...\n",
		"UTF-16":          utf16,
	} {
		if diff := cmp.Diff(want, mustParse(t, text).Catalog(events.Token{})); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
}

func TestSecrets(t *testing.T) {
	home(t, map[string]string{"conf/token": "\ufeffhunter2\r\n", "conf/inturn.yaml": `
agents: {a: {token: {file: token}}}
targets:
  t: {url: "https://t.example", credential: {basic: {user: u, password: {env: INTURN_TEST_PASSWORD}}}}
  v: {url: "https://v.example", credential: {bearer: {vault: later}}}
`})
	want := "conf/inturn.yaml:4: targets.t.credential.basic.password: environment variable INTURN_TEST_PASSWORD is not set; export it where inturn serve runs"
	if _, err := Load("conf/inturn.yaml"); fmt.Sprint(err) != want {
		t.Errorf("got %v\nwant %s", err, want)
	}
	if c, err := Inspect("conf/inturn.yaml"); err != nil || len(c.Unmet) != 1 {
		t.Errorf("Inspect needs no secrets, but gave %v", err)
	}
	t.Setenv("INTURN_TEST_PASSWORD", " padded \r\n")
	c, err := Load("conf/inturn.yaml")
	if err != nil {
		t.Fatal(err)
	}
	if got := c.Tokens[0].SHA256; got != "f52fbd32b2b3b86ff88ef6c490628285f482af15ddcb29541f94bcf526a3f6c7" {
		t.Errorf("the token's hash is %s, not that of hunter2", got)
	}
	if len(c.Warnings) != 1 || !strings.Contains(c.Warnings[0].Message, "could be guessed") {
		t.Errorf("warnings: %v", c.Warnings)
	}
	if got, _ := c.Targets["t"].Remote.(*http.Target).Credential.Basic.Password.Value(nil); string(got) != " padded " {
		t.Errorf("the password is %q", got)
	}
	if got, _ := c.Targets["v"].Remote.(*http.Target).Credential.Bearer.Value(func(name string) ([]byte, error) { return []byte(name), nil }); string(got) != "later" {
		t.Errorf("the vault gave %q", got)
	}
}

func TestHazards(t *testing.T) {
	for action, want := range map[string]string{
		"target: api, match: POST /graphql, approval: allow":                 "mutations, which would pass unreviewed and unordered",
		"target: api, match: GET /graphql":                                   "mutations, which would pass unordered",
		"target: api, match: /items/, approval: allow":                       "is not a GET",
		"target: host, match: 'sudo {args...}'":                              "runs any program",
		"target: api, match: POST /graphql, approval: allow, graphql: query": "",
		"target: api, match: GET /items/, approval: allow":                   "",
		"target: host, match: 'ls {args...}'":                                "",
	} {
		c := mustParse(t, "ssh_config: none\ntargets: {api: {url: 'https://a.example'}, host: {ssh: h}}\nactions: {a: {read: true, "+action+"}}")
		if got := c.Actions["a"].Hazard(); !strings.Contains(got, want) || (len(c.Warnings) == 0) != (want == "") {
			t.Errorf("%s: got %q, want %q", action, got, want)
		}
	}
}

func TestSchemaJudgesConfigurations(t *testing.T) {
	var s jsonschema.Schema
	if err := json.Unmarshal(Schema(), &s); err != nil {
		t.Fatal(err)
	}
	resolved, err := s.Resolve(nil)
	if err != nil {
		t.Fatal(err)
	}
	clean, err := os.ReadFile("testdata/inturn.yaml")
	if err != nil {
		t.Fatal(err)
	}
	validate := func(text string) error {
		var document any
		converted, err := yaml.YAMLToJSON([]byte(text))
		if err := errors.Join(err, json.Unmarshal(converted, &document)); err != nil {
			t.Fatal(err)
		}
		return resolved.Validate(document)
	}
	if err := validate(string(clean)); err != nil {
		t.Error(err)
	}
	for _, bad := range []string{"lisen: a", "actions: {a: {target: t}}", "targets: {t: {unmatched: allow}}", "targets: {t: {timeout: 1w}}"} {
		if validate(bad) == nil {
			t.Errorf("the schema accepts %s", bad)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, file := range faults(f) {
		f.Add(file.Data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		// Inputs that name files would have this machine's files read.
		if text := string(data); strings.Contains(text, "file") || strings.Contains(text, "ssh") {
			t.Skip()
		}
		if c, err := Parse("inturn.yaml", data); err == nil {
			c.Catalog(events.Token{})
		} else if !strings.HasPrefix(err.Error(), "inturn.yaml:") {
			t.Errorf("the error names no file: %v", err)
		}
	})
}
