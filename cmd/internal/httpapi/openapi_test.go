package httpapi_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/jsonschema-go/jsonschema"

	st "github.com/inturn-gateway/inturn/cmd/internal/server/servertest"
)

type openAPI struct {
	OpenAPI string `json:"openapi"`
	Paths   map[string]map[string]struct {
		Security   []jsontext.Value `json:"security"`
		Parameters []struct {
			Name string `json:"name"`
			In   string `json:"in"`
		} `json:"parameters"`
	} `json:"paths"`
	Components struct {
		Schemas map[string]*jsonschema.Schema `json:"schemas"`
	} `json:"components"`
}

func fetchOpenAPI(t *testing.T, g *st.Gateway) (text string, document openAPI) {
	t.Helper()
	text = g.Call("", "GET /openapi.json", "").Body
	document = st.Decode[openAPI](t, []byte(strings.ReplaceAll(text, "#/components/schemas/", "#/$defs/")))
	if document.OpenAPI != "3.1.0" || len(document.Paths["/v1/tickets"]) != 2 {
		t.Fatalf("the document is %.500s", text)
	}
	return text, document
}

func TestOpenAPIRoutesAreServed(t *testing.T) {
	g := st.Start(t, "")
	_, document := fetchOpenAPI(t, g)
	for path, operations := range document.Paths {
		for method, operation := range operations {
			filled := path
			for _, parameter := range operation.Parameters {
				if parameter.In == "path" {
					filled = strings.Replace(filled, "{"+parameter.Name+"}", "x", 1)
				}
			}
			want := 200
			if len(operation.Security) > 0 {
				want = 401
			} else if strings.HasPrefix(path, "/v1/oidc/") { // this gateway has no provider
				want = 400
			}
			if got := g.Call("", strings.ToUpper(method)+" "+filled, ""); got.Status != want || strings.Contains(filled, "{") {
				t.Errorf("%s %s without a token: %d, want %d", method, filled, got.Status, want)
			}
		}
	}
}

func TestOpenAPISchemasFitRealAnswers(t *testing.T) {
	g := st.Start(t, "")
	text, document := fetchOpenAPI(t, g)
	for _, ref := range regexp.MustCompile(`#/components/schemas/(\w+)`).FindAllStringSubmatch(text, -1) {
		if document.Components.Schemas[ref[1]] == nil {
			t.Errorf("%s leads nowhere", ref[0])
		}
	}

	for _, c := range []struct{ schema, value string }{
		{"Request", st.Write},
		{"Ticket", g.Call(st.AgentA, "POST /v1/tickets", st.Write).Body},
		{"Ticket", g.Call(st.AgentA, "POST /v1/tickets?wait=20s", `{"action": "note", "params": {"id": "1"}, "body_base64": "/w=="}`).Body},
		{"Cards", g.Call(st.Reviewer, "GET /v1/cards", "").Body},
		{"Activity", g.Call(st.Reviewer, "GET /v1/activity", "").Body},
		{"Sessions", g.Call(st.Reviewer, "GET /v1/sessions", "").Body},
		{"Tokens", g.Call(st.Reviewer, "GET /v1/tokens", "").Body},
		{"Problem", g.Call("", "GET /v1/cards", "").Body},
	} {
		schema, err := (&jsonschema.Schema{Ref: "#/$defs/" + c.schema, Defs: document.Components.Schemas}).Resolve(nil)
		if err != nil {
			t.Fatal(err)
		}
		if err := schema.Validate(st.Decode[any](t, []byte(c.value))); err != nil {
			t.Errorf("%s: %v in %s", c.schema, err, c.value)
		}
	}
}
