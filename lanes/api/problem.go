package api

import (
	"errors"
	"fmt"
	"net/http"
)

// Problem is a refusal, on every front end, in the shape of RFC 9457.
type Problem struct {
	Title  string `json:"title"`
	Status int    `json:"status"`
	Detail string `json:"detail"` // the cause and the fix

	// Ref and State name the ticket that the refusal is about, if there is one.
	Ref   string `json:"ref,omitzero"`
	State State  `json:"state,omitzero"`
}

// Errorf returns a problem with an HTTP status.
func Errorf(status int, format string, args ...any) *Problem {
	return &Problem{Title: http.StatusText(status), Status: status, Detail: fmt.Sprintf(format, args...)}
}

func (p *Problem) Error() string { return p.Detail }

// AsProblem returns the problem in err. Any other error is the gateway's own fault.
func AsProblem(err error) *Problem {
	if p, ok := errors.AsType[*Problem](err); ok {
		return p
	}
	return Errorf(http.StatusInternalServerError, "%v", err)
}
