package interop

import (
	"os"
	"regexp"
	"strings"
	"testing"
)

// recipe returns the first block in the language under a heading of a page in docs.
func recipe(t *testing.T, page, heading, language string) string {
	t.Helper()
	text, err := os.ReadFile("../../docs/" + page)
	check(t, err)
	_, section, _ := strings.Cut(string(text), "\n## "+heading)
	section, _, _ = strings.Cut(section, "\n## ")
	block := regexp.MustCompile("(?s)```" + language + "\n(.*?)```").FindStringSubmatch(section)
	if block == nil {
		t.Fatalf("%s has no %s block under %q", page, language, heading)
	}
	return block[1]
}

func (w *world) shell(script string) *process {
	env := w.env("agent-a", "AGENT_TOKEN="+token("agent-a"), "REVIEWER_TOKEN="+w.reviewer)
	return start(w.t, command(w.t, env, "sh", "-ec", script))
}

func TestCurlRecipe(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	answers := strings.Split(strings.TrimSpace(w.shell(recipe(t, "http-api.md", "With curl", "sh")).finish()), "\n")
	equal(t, "the last answer", decode[ticket](t, []byte(answers[len(answers)-1])), ticket{Ref: "release-prod:1", State: "succeeded"})
	equal(t, "arrivals", w.arrivals(), []arrival{write("1", `{"value": "A"}`)})
}

func TestProxyRecipe(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	curl := w.shell(recipe(t, "http-api.md", "`/t/`", "sh"))
	w.awaitCard("release-prod:1")
	w.approve("release-prod:1")
	equal(t, "the output", curl.finish(), `{"revision":1}`)
	equal(t, "arrivals", w.arrivals(), []arrival{write("1", `{"value": "A"}`)})
}

func TestNodeRecipes(t *testing.T) {
	for page, heading := range map[string]string{"mcp.md": "Connecting a client", "nats.md": "With Node"} {
		t.Run(page, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			agent := start(t, node(t, w.env("agent-a"), "--input-type=module", "--eval", recipe(t, page, heading, "js")))
			w.awaitCard("release-prod:1")
			w.approve("release-prod:1")
			if output := agent.finish(); !strings.Contains(output, "succeeded") || !strings.Contains(output, `{"revision":1}`) {
				t.Errorf("the output lacks the state or the target's answer:\n%s", output)
			}
			equal(t, "arrivals", w.arrivals(), []arrival{write("1", `{"value":"A"}`)})
		})
	}
}
