package channels

import (
	"bytes"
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
//
// In GraphQL only a response without a data member says that execution never began. A data member
// beside errors, even a null one, means that resolvers ran, and they may have written.
func mutationOutcome(a *answer) (outcome events.Outcome, detail string) {
	body, err := a.json()
	if err != nil {
		return events.Unknown, "the answer to the mutation could not be checked for errors: " + err.Error()
	}
	if !bytes.HasPrefix(body, []byte("[")) {
		body = slices.Concat([]byte("["), body, []byte("]"))
	}
	var responses []*graphQLResponse
	err = json.Unmarshal(body, &responses, jsontext.AllowInvalidUTF8(true))
	if err != nil || len(responses) == 0 || slices.Contains(responses, nil) {
		return events.Unknown, "the answer to the mutation is not a GraphQL response"
	}
	var withErrors, neverBegun int
	for _, r := range responses {
		if r.hasErrors() {
			withErrors++
			if len(r.Data) == 0 {
				neverBegun++
			}
		}
	}
	switch {
	case withErrors == 0:
		return events.Succeeded, ""
	case neverBegun == len(responses):
		return events.Failed, "the target refused the mutation with GraphQL errors before running it"
	default:
		return events.Unknown, "the mutation ran and gave GraphQL errors, so part of it may be applied"
	}
}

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
