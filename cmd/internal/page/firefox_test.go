package page_test

import (
	"fmt"
	"os/exec"
	"regexp"
	"testing"
	"time"

	"github.com/chromedp/chromedp/kb"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/net/websocket"

	"github.com/inturn-gateway/inturn/harness/rig"
)

// firefox is a window of Firefox, driven over WebDriver BiDi.
type firefox struct {
	t       testing.TB
	conn    *websocket.Conn
	context string
}

type object = map[string]any

func startFirefox(t testing.TB) *firefox {
	t.Helper()
	path, err := exec.LookPath("firefox-esr")
	if err != nil {
		path, err = exec.LookPath("firefox")
	}
	need(t, err, "install Firefox")
	const origin = "http://localhost"
	home := t.TempDir()
	command := exec.Command(path, "--headless", "--no-remote", "--profile", home, "--remote-debugging-port", "0", "--remote-allow-origins", origin)
	command.Env = append(command.Environ(), "HOME="+home)
	process, err := rig.StartProcess(command)
	check(t, err)
	t.Cleanup(process.Kill)

	var address string
	check(t, rig.Await(t.Context(), "Firefox to listen", func() (bool, error) {
		address = regexp.MustCompile(`ws://127\.0\.0\.1:\d+\n`).FindString(process.Stderr())
		return address != "", nil
	}))
	f := &firefox{t: t}
	f.conn, err = websocket.Dial(address[:len(address)-1]+"/session", "", origin)
	check(t, err)
	t.Cleanup(func() { f.conn.Close() })
	f.call("session.new", object{"capabilities": object{}}, new(struct{}))
	var created struct {
		Context string `json:"context"`
	}
	f.call("browsingContext.create", object{"type": "tab"}, &created)
	f.context = created.Context
	return f
}

func (f *firefox) call(method string, params object, result any) {
	f.t.Helper()
	request, err := json.Marshal(object{"id": 1, "method": method, "params": params})
	check(f.t, err)
	check(f.t, f.conn.SetDeadline(time.Now().Add(3*rig.Patience))) // its first answer waits for a cold start
	check(f.t, websocket.Message.Send(f.conn, string(request)))
	var text []byte
	check(f.t, websocket.Message.Receive(f.conn, &text))
	var answer struct {
		Type   string         `json:"type"`
		Result jsontext.Value `json:"result"`
	}
	if json.Unmarshal(text, &answer) != nil || answer.Type != "success" || json.Unmarshal(answer.Result, result) != nil {
		f.t.Fatalf("%s: %s", method, text)
	}
}

func (f *firefox) do(method string, params object) {
	f.t.Helper()
	params["context"] = f.context
	f.call(method, params, new(struct{}))
}

func (f *firefox) navigate(url string) {
	f.do("browsingContext.navigate", object{"url": url, "wait": "complete"})
}

func (f *firefox) resize(to screen) {
	f.do("browsingContext.setViewport", object{"viewport": object{"width": to.width, "height": to.height}})
}

func (f *firefox) evaluate(expression string, into any) {
	f.t.Helper()
	var evaluated struct {
		Result struct {
			Value string `json:"value"`
		} `json:"result"`
		Exception jsontext.Value `json:"exceptionDetails"`
	}
	f.call("script.evaluate", object{
		"expression": fmt.Sprintf("Promise.resolve(%s).then(value => JSON.stringify(value ?? null))", expression),
		"target":     object{"context": f.context}, "awaitPromise": true,
	}, &evaluated)
	if err := json.Unmarshal([]byte(evaluated.Result.Value), into); err != nil {
		f.t.Fatalf("%s: %v %s", expression, err, evaluated.Exception)
	}
}

func (f *firefox) perform(source object, actions ...object) {
	f.t.Helper()
	source["actions"] = actions
	f.do("input.performActions", object{"actions": []object{source}})
}

func (f *firefox) pointAndPress(kind string, at point, times int) {
	actions := []object{{"type": "pointerMove", "x": int(at.X), "y": int(at.Y)}}
	for range times {
		actions = append(actions, object{"type": "pointerDown", "button": 0}, object{"type": "pointerUp", "button": 0})
	}
	f.perform(object{"type": "pointer", "id": kind, "parameters": object{"pointerType": kind}}, actions...)
}

func (f *firefox) clickAt(at point, times int) { f.pointAndPress("mouse", at, times) }

func (f *firefox) tap(at point) { f.pointAndPress("touch", at, 1) }

func (f *firefox) scroll(at point, by int) {
	f.perform(object{"type": "wheel", "id": "wheel"}, object{"type": "scroll", "x": int(at.X), "y": int(at.Y), "deltaX": 0, "deltaY": by})
}

// webDriverKeys has WebDriver's codes for the keys that are no characters.
var webDriverKeys = map[string]string{kb.Enter: "\ue007", kb.Escape: "\ue00c", kb.PageDown: "\ue00f"}

func (f *firefox) hold(key rune, repeats int) {
	value := string(key)
	if code, special := webDriverKeys[value]; special {
		value = code
	}
	var actions []object
	for range 1 + repeats {
		actions = append(actions, object{"type": "keyDown", "value": value})
	}
	f.perform(object{"type": "key", "id": "keyboard"}, append(actions, object{"type": "keyUp", "value": value})...)
}
