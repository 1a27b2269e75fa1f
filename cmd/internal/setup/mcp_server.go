package setup

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/inturn-gateway/inturn/lanes/config/yamlfile"
)

// secretsFolder lies beside the configuration.
const secretsFolder = "secrets"

// mcpTarget is a client's server as a target. Each value of Env and Headers, and Bearer, is YAML.
type mcpTarget struct {
	Command      []string
	Dir, URL     string
	Env, Headers map[string]string
	Bearer       string
	// Reads and Writes are the server's tools, by its own word.
	Reads, Writes []string

	firstTool string // one that reads and needs no argument

	name    string
	entry   *clientEntry
	secrets map[string]string // by the name of their file
}

const secretWords = `(?:token|secret|passw|pwd|key|credential|auth|cookie|signature|_pat\b)`

var (
	secretName = regexp.MustCompile(`(?i)` + secretWords)
	// secretFlag is followed by a secret, and the group of secretInWord is one.
	secretFlag   = regexp.MustCompile(`(?i)^--?[\w-]*` + secretWords + `[\w-]*$`)
	secretInWord = regexp.MustCompile(`(?i)://[^/:@]*:([^/@]+)@|` + secretWords + `[\w-]*(?:=|: *)(?:bearer +|basic +)?([^&\s]+)`)
	// harmless values stay in the open, since a secret is removed from every answer in which it occurs.
	harmless  = regexp.MustCompile(`^(?:|[\d.]{1,7}|[a-zA-Z_-]{1,12}|[a-z]+-[a-z]+-\d|[~.]?/[\w./ -]*|https?://[\w.:-]+(?:/[\w.-]{0,16})*)$`)
	variable  = regexp.MustCompile(`\$\{(?:env:)?([A-Za-z_]\w*)\}`)
	notInName = regexp.MustCompile(`[^a-z0-9_-]+`)
)

// targetName leaves room for the endings of the actions' names.
func targetName(entry string, taken func(string) bool) string {
	base := cmp.Or(strings.Trim(notInName.ReplaceAllString(strings.ToLower(entry), "-"), "_-"), "server")
	base = base[:min(len(base), yamlfile.MaxName-16)]
	name := base
	for n := 2; taken(name); n++ {
		name = base + "-" + strconv.Itoa(n)
	}
	return name
}

// newMCPTarget converts an entry that its client starts in workspace. Its error says why the server
// has to stay where it is.
func newMCPTarget(name string, e *clientEntry, workspace string) (*mcpTarget, error) {
	t := &mcpTarget{name: name, entry: e, Env: map[string]string{}, Headers: map[string]string{}, secrets: map[string]string{}}
	known := strings.NewReplacer("${workspaceFolder}", workspace, "${userHome}", yamlfile.Home(), "${HOME}", yamlfile.Home())
	switch {
	case e.Disabled:
		return nil, errors.New("it is disabled")
	case e.EnvFile != "":
		return nil, errors.New("it reads an envFile")
	case e.Type == "sse" || strings.HasSuffix(e.url(), "/sse"):
		return nil, errors.New("it uses the older SSE transport, and inturn speaks streamable HTTP")
	case e.url() != "":
		return t, t.readRemote()
	case e.Command == "":
		return nil, errors.New("it has neither a command nor a url")
	case filepath.Base(e.Command) == "inturn" || slices.Contains(e.Args, "--target") && e.Args[0] == "mcp":
		return nil, errors.New("it is inturn already")
	}
	if t.Dir = known.Replace(e.Cwd); !filepath.IsAbs(t.Dir) {
		t.Dir = filepath.Join(workspace, t.Dir)
	}
	return t, t.readLocal(known)
}

func (t *mcpTarget) readLocal(known *strings.Replacer) (err error) {
	for _, name := range slices.Sorted(maps.Keys(t.entry.Env)) {
		if t.Env[name], err = t.setting(name, known.Replace(string(t.entry.Env[name]))); err != nil {
			return err
		}
	}
	program := known.Replace(t.entry.Command)
	if strings.Contains(program, "${") || strings.Contains(program, " ") && !yamlfile.IsFile(program) {
		return errors.New("its command is not the name or the path of one program")
	}
	if strings.Contains(program, "/") && !filepath.IsAbs(program) && program[0] != '~' {
		program = filepath.Join(t.Dir, program)
	}
	t.Command = []string{program}
	for i, word := range t.entry.Args {
		if word == "" || strings.Contains(variable.ReplaceAllString(word, ""), "${") {
			return fmt.Errorf("its argument number %d is empty, or is filled in by the client", i+1)
		}
		t.Command = append(t.Command, t.argument(i, known.Replace(word)))
	}
	return nil
}

// argument moves a secret from a word of the command, which every card shows, to the environment.
func (t *mcpTarget) argument(i int, word string) string {
	if references := variable.FindAllStringSubmatch(word, -1); references != nil {
		for _, reference := range references {
			t.Env[reference[1]] = cmp.Or(t.Env[reference[1]], "{env: "+reference[1]+"}")
		}
		return variable.ReplaceAllString(word, "$${$1}")
	}
	hide := func(secret string) string {
		name := "ARGUMENT_" + strconv.Itoa(len(t.secrets)+1)
		t.Env[name] = t.keep(name, secret)
		return "${" + name + "}"
	}
	if i > 0 && secretFlag.MatchString(t.entry.Args[i-1]) && word[0] != '-' && !yamlfile.IsFile(word) {
		return hide(word)
	}
	return secretInWord.ReplaceAllStringFunc(word, func(match string) string {
		groups := secretInWord.FindStringSubmatchIndex(match)
		from, to := max(groups[2], groups[4]), max(groups[3], groups[5])
		return match[:from] + hide(match[from:to]) + match[to:]
	})
}

func (t *mcpTarget) readRemote() (err error) {
	t.URL = t.entry.url()
	if u, err := url.Parse(t.URL); err != nil || u.User != nil || secretName.MatchString(u.RawQuery) || strings.Contains(t.URL, "${") {
		return errors.New("its url holds a secret or a variable, and cards show a target's url")
	}
	for name, value := range t.entry.Headers {
		if token, ok := strings.CutPrefix(string(value), "Bearer "); ok && strings.EqualFold(name, "Authorization") {
			t.Bearer, err = t.setting("token", token)
		} else {
			t.Headers[name], err = t.setting(name, string(value))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// setting returns the YAML for a value, which is a secret unless it is plainly none.
func (t *mcpTarget) setting(name, value string) (string, error) {
	switch reference := variable.FindStringSubmatch(value); {
	case reference != nil && reference[0] == value:
		return "{env: " + reference[1] + "}", nil
	case strings.Contains(value, "${"):
		return "", fmt.Errorf("the client fills in its %s", name)
	case value == "" || name == "PATH" || harmless.MatchString(value) && !secretName.MatchString(name):
		return strconv.Quote(value), nil
	}
	return t.keep(name, value), nil
}

// keep notes a secret for a file of its own, and returns the YAML that names that.
func (t *mcpTarget) keep(name, secret string) string {
	file := t.name + "." + targetName(name, func(other string) bool { return t.secrets[t.name+"."+other] != "" })
	t.secrets[file] = secret
	return "{file: ./" + secretsFolder + "/" + file + "}"
}
