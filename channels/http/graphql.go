package http

import (
	"net/url"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/parser"
)

// operation is the kind of a GraphQL call.
type operation string

// Values implements [yamlfile.Enum].
func (operation) Values() []string { return []string{string(query), string(mutation)} }

const (
	query operation = "query"
	// mutation is any call that is not surely a query.
	mutation operation = "mutation"
)

// graphQLRequest has the only members that a query may have. Any other could name a stored
// document, which the server would run in place of the one that is shown.
type graphQLRequest struct {
	Query         string         `json:"query"`
	OperationName string         `json:"operationName"`
	Variables     jsontext.Value `json:"variables"`
	Extensions    struct {
		ClientLibrary jsontext.Value `json:"clientLibrary"`
	} `json:"extensions"`
}

// operation says whether every GraphQL document in the call, in its query and its body, is a query.
func (c *parsedCall) operation(r *rules) operation {
	inURL, ok := documentsInQuery(c.query)
	inBody, alsoOK := documentsInBody(c.Body, c.mediaType(r))
	documents := slices.Concat(inURL, inBody)
	if !ok || !alsoOK || len(documents) == 0 || c.Headers["Content-Encoding"] != "" || slices.ContainsFunc(documents, mayMutate) {
		return mutation
	}
	return query
}

// mentions reports whether a GraphQL document of the call holds a name, which has only one spelling there.
func (c *parsedCall) mentions(name string, r *rules) bool {
	inURL, _ := documentsInQuery(c.query)
	inBody, _ := documentsInBody(c.Body, c.mediaType(r))
	return slices.ContainsFunc(slices.Concat(inURL, inBody), func(document string) bool { return strings.Contains(document, name) })
}

func documentsInQuery(encoded string) ([]string, bool) {
	values, err := url.ParseQuery(encoded)
	for name := range values {
		if name != "query" && name != "operationName" && name != "variables" {
			return nil, false
		}
	}
	return values["query"], err == nil
}

func documentsInBody(body []byte, media string) ([]string, bool) {
	switch {
	case len(body) == 0:
		return nil, true
	case media == "application/graphql":
		return []string{string(body)}, true
	case !mayBeJSON(media):
		return nil, false
	}
	batch := make([]graphQLRequest, 1)
	var into any = &batch
	if jsontext.Value(body).Kind() != '[' {
		into = &batch[0]
	}
	if json.Unmarshal(body, into, json.RejectUnknownMembers(true)) != nil {
		return nil, false
	}
	documents := make([]string, len(batch))
	for i, request := range batch {
		documents[i] = request.Query
	}
	return documents, true
}

func mayMutate(document string) bool {
	const mostTokens = 50_000 // bounds the memory that parsing takes
	parsed, err := parser.ParseQueryWithTokenLimit(&ast.Source{Input: document}, mostTokens)
	return err != nil || len(parsed.Operations) == 0 ||
		slices.ContainsFunc(parsed.Operations, func(op *ast.OperationDefinition) bool { return op.Operation != ast.Query })
}
