package httpapi

import (
	"net/http"
	"reflect"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/jsonschema-go/jsonschema"

	"github.com/inturn-gateway/inturn/cmd/internal/httpio"
	"github.com/inturn-gateway/inturn/cmd/internal/ops"
	"github.com/inturn-gateway/inturn/lanes/access"
	"github.com/inturn-gateway/inturn/lanes/api"
)

// The parts of OpenAPI 3.1 that the API needs.
type (
	document struct {
		OpenAPI    string                          `json:"openapi"`
		Info       info                            `json:"info"`
		Paths      map[string]map[string]operation `json:"paths"`
		Components components                      `json:"components"`
	}
	info struct {
		Title       string `json:"title"`
		Version     string `json:"version"`
		Description string `json:"description"`
	}
	components struct {
		Schemas         map[string]*jsonschema.Schema `json:"schemas"`
		SecuritySchemes map[string]securityScheme     `json:"securitySchemes"`
	}
	securityScheme struct {
		Type   string `json:"type"`
		Scheme string `json:"scheme"`
	}
	operation struct {
		ID          string                `json:"operationId"`
		Summary     string                `json:"summary"`
		Description string                `json:"description,omitzero"`
		Security    []map[string][]string `json:"security"`
		Parameters  []parameter           `json:"parameters,omitzero"`
		RequestBody *message              `json:"requestBody,omitzero"`
		Responses   map[string]message    `json:"responses"`
	}
	parameter struct {
		Name        string             `json:"name"`
		In          string             `json:"in"`
		Description string             `json:"description,omitzero"`
		Required    bool               `json:"required,omitzero"`
		Schema      *jsonschema.Schema `json:"schema"`
	}
	message struct {
		Description string           `json:"description,omitzero"`
		Content     map[string]media `json:"content,omitzero"`
	}
	media struct {
		Schema *jsonschema.Schema `json:"schema,omitzero"`
	}
)

const (
	tokenScheme = "token"
	overview    = "A call gets a ticket in a lane, a reviewer decides, and calls are sent in ticket order. " +
		"Besides these routes, any method on /t/{target}/{path} takes a ticket, waits, and answers as the target did."
)

// describe writes the OpenAPI document of routes.
func describe(routes map[access.Operation]route, version string) ([]byte, error) {
	schemas := newSchemas()
	paths := map[string]map[string]operation{}
	for _, name := range access.Operations() {
		method, path, _ := strings.Cut(name.Route(), " ")
		if paths[path] == nil {
			paths[path] = map[string]operation{}
		}
		paths[path][strings.ToLower(method)] = describeRoute(name, routes[name], schemas)
	}
	if schemas.err != nil {
		return nil, schemas.err
	}
	return json.Marshal(document{
		OpenAPI:    "3.1.0",
		Info:       info{Title: "inturn", Version: version, Description: overview},
		Paths:      paths,
		Components: components{schemas.named, map[string]securityScheme{tokenScheme: {Type: "http", Scheme: "bearer"}}},
	}, json.Deterministic(true), jsontext.WithIndent("  "))
}

func describeRoute(name access.Operation, route route, schemas *schemas) operation {
	content := func(mediaType string, t reflect.Type) map[string]media {
		if t == nil {
			return map[string]media{mediaType: {}}
		}
		return map[string]media{mediaType: {schemas.ref(t)}}
	}
	op := operation{ID: string(name), Summary: name.Summary(), Responses: map[string]message{
		"default": {"A refusal, with its cause and the fix.", content(httpio.ProblemType, reflect.TypeFor[api.Problem]())},
	}}
	if route.output == reflect.TypeFor[ops.Nothing]() {
		op.Responses["204"] = message{Description: "Done."}
	} else {
		op.Responses["200"] = message{http.StatusText(http.StatusOK), content(route.mediaType, route.output)}
	}
	if route.body != nil {
		op.RequestBody = &message{Content: content(httpio.JSONType, route.body)}
	}
	callers := name.Callers()
	if !callers.Public {
		op.Description = "Token: " + callers.String() + "."
		op.Security = []map[string][]string{{tokenScheme: {}}}
	}
	for _, param := range route.params {
		p := parameter{param.Name, "query", param.Description, param.Required, schemas.of(param.Type)}
		if param.Required {
			p.In = "path"
		} else if param.Type == reflect.TypeFor[api.State]() {
			p.Schema.Enum = append([]any{"open"}, p.Schema.Enum...)
		}
		op.Parameters = append(op.Parameters, p)
	}
	if callers.Agents && len(callers.Roles) == 0 {
		op.Parameters = append(op.Parameters, parameter{
			Name: api.SessionHeader, In: "header", Schema: schemas.of(reflect.TypeFor[string]()),
			Description: "The caller's session. A call without one can use no grant.",
		})
	}
	return op
}
