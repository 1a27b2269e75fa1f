package httpio

import (
	"cmp"

	"github.com/inturn-gateway/inturn/lanes/api"
)

// SDKError is a problem that repeats its detail wherever the clients of other services look for one.
type SDKError struct {
	*api.Problem
	Message string       `json:"message"` // GitHub's clients, and AWS's for services that speak JSON
	Error   errorCause   `json:"error"`   // Stripe's and OpenAI's; without it stripe-node reports a success
	Errors  []errorCause `json:"errors"`  // GraphQL's
}

type errorCause struct {
	Type    string `json:"type,omitzero"`
	Code    string `json:"code,omitzero"`
	Message string `json:"message"`
}

// AsSDKError returns the problem in a form that SDKs report as an error.
func AsSDKError(problem *api.Problem) SDKError {
	return SDKError{
		Problem: problem, Message: problem.Detail,
		Error:  errorCause{Type: "api_error", Code: ErrorCode(problem), Message: problem.Detail},
		Errors: []errorCause{{Message: problem.Detail}},
	}
}

// ErrorCode returns a code that no service uses, so that no client takes it for a reason to retry.
func ErrorCode(problem *api.Problem) string {
	return "inturn_" + cmp.Or(string(problem.State), "refused")
}
