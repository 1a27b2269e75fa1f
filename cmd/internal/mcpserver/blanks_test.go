package mcpserver_test

import (
	"maps"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/google/jsonschema-go/jsonschema"

	"github.com/inturn-gateway/inturn/harness/rig"
	"github.com/inturn-gateway/inturn/lanes"
)

func schemaOf(value any) (schema jsonschema.Schema) {
	if err := json.Unmarshal(must(json.Marshal(value)), &schema); err != nil {
		panic(err)
	}
	return schema
}

func TestBlankOptionalArgumentsAreLeftOut(t *testing.T) {
	onBothTransports(t, func(t *testing.T, w world) {
		a := w.connect(w.Token(rig.AgentA))
		a.call("write", `{"json":{}}`).is(t, "prod:1", lanes.Pending, false)
		tools := a.tools()
		for name, needed := range map[string]map[string]any{
			"http_request": {"target": "docs", "method": "GET", "path": "/a"},
			"ssh_exec":     {"target": "web1", "command": "true"},
			"note":         {"params": map[string]string{"id": "7"}},
			"restart":      {"params": map[string]string{"unit": "api"}},
			"write":        {"json": map[string]int{"n": 1}, "params": struct{}{}},
			"wait_ticket":  {"ref": "note-1:1"},
			"list_tickets": {},
		} {
			a.call("note", `{"params":{"id":"1"},"key":"once"}`)
			for _, blank := range []any{"", nil} {
				arguments := map[string]any{}
				for field := range schemaOf(tools[name].InputSchema).Properties {
					arguments[field] = blank
				}
				maps.Copy(arguments, needed)
				if got := a.call(name, string(must(json.Marshal(arguments)))); got.isError {
					t.Errorf("%s with %v: %s", name, arguments, got.text)
				}
			}
		}
		a.call("cancel_ticket", `{"ref":"prod:1","reason":null}`).is(t, "prod:1", lanes.Cancelled, false)

		for arguments, want := range map[string][2]string{
			`"method":"GET","json":{},"form":{},"after":[""],"query":{"a":"","b":null}`: {"/x?a=", ""},
			`"method":"POST","json":{},"body":"text"`:                                   {"/x", "text"},
			`"method":"POST","json":{},"form":{},"body":""`:                             {"/x", "{}"},
			`"method":"POST","json":{"a":"","b":null},"timeout":""`:                     {"/x", `{"a":"","b":null}`},
			`"method":"POST","json":[1,"a"]`:                                            {"/x", `[1,"a"]`},
			`"method":"POST","json":{},"json_text":"[2, {}]"`:                           {"/x", `[2, {}]`},
		} {
			got := a.call("http_request", `{"target":"docs","path":"/x",`+arguments+`}`)
			if got.isError || [2]string{got.Request.Path, got.Request.Body} != want {
				t.Errorf("%s: got %s with the body %q, want %q: %s", arguments, got.Request.Path, got.Request.Body, want, got.text)
			}
		}
		a.call("http_request", `{"target":"docs","method":"POST","path":"/x","json_text":"[1,"}`, "not valid JSON").is(t, "", "", true)
		a.call("wait_ticket", `{"ref":null}`, `needs the argument "ref"`).is(t, "", "", true)
	})
}

func TestSchemasKeepToWhatEveryClientAccepts(t *testing.T) {
	t.Parallel()
	w := start(t, false)
	var check func(where string, schema *jsonschema.Schema)
	check = func(where string, schema *jsonschema.Schema) {
		if schema.Type == "" || (schema.Type == "array") != (schema.Items != nil) {
			t.Errorf("%s needs one type, and items if it is an array: %s", where, must(json.Marshal(schema)))
		}
		if schema.Items != nil {
			check(where+"[]", schema.Items)
		}
		for name, field := range schema.Properties {
			if check(where+"."+name, field); field.Properties != nil && len(field.Properties) == 0 {
				t.Errorf("%s.%s is an object that can have no members", where, name)
			}
		}
	}
	for name, tool := range w.connect(w.Token(rig.AgentA)).tools() {
		check(name, new(schemaOf(tool.InputSchema)))
	}
}

func TestTheDefaultWaitSuitsImpatientClients(t *testing.T) {
	t.Parallel()
	w := start(t, false)
	a := w.connect(w.Token(rig.AgentA))
	a.call("write", `{"json":{}}`)
	began := time.Now()
	a.call("wait_ticket", `{"ref":"prod:1"}`, "not an error").is(t, "prod:1", lanes.Pending, false)
	if waited := time.Since(began); waited > 20*time.Second { // far from 4 s, so that a busy machine passes
		t.Errorf("it waited %s", waited)
	}
}
