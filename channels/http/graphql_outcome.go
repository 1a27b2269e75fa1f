package http

import (
	"bytes"
	"errors"
	"regexp"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/inturn-gateway/inturn/events"
)

type graphQLResponse struct {
	Data   jsontext.Value `json:"data"`
	Errors jsontext.Value `json:"errors"`
}

// mutationOutcome judges a GraphQL mutation, or a batch of them, whose HTTP status says success.
func mutationOutcome(a *answer) (outcome events.Outcome, detail string) {
	responses, err := graphQLResponses(a)
	switch {
	case err != nil:
		return events.Unknown, "the answer to the mutation could not be checked for errors: " + err.Error()
	case all(responses, graphQLResponse.succeeded):
		return events.Succeeded, ""
	case all(responses, graphQLResponse.neverRan):
		return events.Failed, "the target refused the mutation with GraphQL errors before running it"
	case slices.ContainsFunc(responses, graphQLResponse.hasErrors):
		return events.Unknown, "the mutation gave GraphQL errors that do not show it was refused, so all or part of it may be applied"
	default:
		return events.Unknown, "the answer to the mutation has neither data nor errors"
	}
}

// mutationRan reports whether an answer shows that resolvers ran, whatever its status says.
func mutationRan(a *answer) bool {
	responses, err := graphQLResponses(a)
	return err == nil && slices.ContainsFunc(responses, graphQLResponse.hasData)
}

func graphQLResponses(a *answer) ([]graphQLResponse, error) {
	body, err := a.json()
	if err != nil {
		return nil, err
	}
	if !bytes.HasPrefix(body, []byte("[")) {
		body = slices.Concat([]byte("["), body, []byte("]"))
	}
	var responses []graphQLResponse
	if json.Unmarshal(body, &responses, jsontext.AllowInvalidUTF8(true)) != nil || len(responses) == 0 {
		return nil, errors.New("it is not a GraphQL response")
	}
	return responses, nil
}

func (r graphQLResponse) succeeded() bool { return r.hasData() && !r.hasErrors() }

func (r graphQLResponse) hasData() bool { return r.Data.Kind() == '{' }

func (r graphQLResponse) hasErrors() bool {
	switch r.Errors.Kind() {
	case 0, 'n':
		return false
	case '[':
		return len(bytes.Trim(r.Errors, "[]"+jsonSpace)) > 0
	default:
		return true
	}
}

// neverRan needs more than a missing data member. The specification says that execution then never
// began, but servers, GitHub among them, answer so after an internal error or a timeout too.
func (r graphQLResponse) neverRan() bool {
	var listed []graphQLError
	return len(r.Data) == 0 && json.Unmarshal(r.Errors, &listed, jsontext.AllowInvalidUTF8(true)) == nil &&
		len(listed) > 0 && all(listed, graphQLError.faultsDocument)
}

type graphQLError struct {
	Message    string `json:"message"`
	Extensions struct {
		Code           any `json:"code"`
		Classification any `json:"classification"`
	} `json:"extensions"`
}

// documentCodes are how servers mark a document that does not parse or validate.
var documentCodes = []string{
	"GRAPHQL_PARSE_FAILED", "GRAPHQL_VALIDATION_FAILED", "OPERATION_RESOLUTION_FAILURE", // Apollo, Yoga, gqlgen
	"InvalidSyntax", "ValidationError", // graphql-java
	"parse-failed", "validation-failed", // Hasura
	// graphql-ruby, which GitHub, GitLab and Shopify run.
	"argumentLiteralsIncompatible", "argumentNotAccepted", "fieldConflict", "missingRequiredArguments",
	"missingRequiredInputObjectAttribute", "selectionMismatch", "undefinedDirective", "undefinedField",
	"undefinedType", "useAndDefineFragment", "variableMismatch", "variableNotDefined", "variableNotUsed",
	"variableRequiresValidType",
}

// documentMessage matches the words of graphql-js, its ports and graphql-ruby for the same faults.
var documentMessage = regexp.MustCompile(`(?i)^(syntax error|parse error|cannot query field` +
	`|unknown (argument|directive|fragment|operation|type)|variable "?\$|expected (value of )?type|expected .*, actual:` +
	`|field ['"].*['"] (argument|doesn't accept|doesn't exist on type|is missing required|is not defined|must not have|of (required )?type))`)

func (e graphQLError) faultsDocument() bool {
	marks := func(code string) bool { return e.Extensions.Code == code || e.Extensions.Classification == code }
	// An error with a code of another kind may only quote such words, as those of a database.
	return slices.ContainsFunc(documentCodes, marks) ||
		(e.Extensions.Code == nil || e.Extensions.Code == "BAD_USER_INPUT") && documentMessage.MatchString(e.Message)
}

func all[T any](items []T, holds func(T) bool) bool {
	return !slices.ContainsFunc(items, func(item T) bool { return !holds(item) })
}
