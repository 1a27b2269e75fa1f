// Package ops binds the operations of [access.Operations] that take and answer JSON to the gateway's
// methods, once for both HTTP and NATS.
package ops

import (
	"context"
	"net/http"
	"reflect"
	"strings"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/access"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/gateway"
)

// Nothing is the input of an operation that takes none, and the output of one that has no answer.
type Nothing struct{}

// Operation is one request and its answer.
//
// Its input is a struct, which over NATS is the payload. Over HTTP, a POST or a PUT takes the
// embedded struct as its body, and every other field is a parameter in the URL.
type Operation struct {
	Name   access.Operation
	Params []Param
	Body   reflect.Type // nil if HTTP takes none
	Output reflect.Type

	input reflect.Type
	run   func(c call, input any) (any, error)
}

// Param is a field of an input that HTTP carries in the URL.
type Param struct {
	Name        string
	Description string
	Type        reflect.Type
	Required    bool

	index []int
}

type call struct {
	ctx context.Context
	gw  *gateway.Gateway
	who gateway.Caller
}

// NewInput returns a pointer to an empty input, for a front end to fill.
func (o *Operation) NewInput() any { return reflect.New(o.input).Interface() }

// Run carries out the operation on an input from NewInput, and returns a pointer to its output.
func (o *Operation) Run(ctx context.Context, gw *gateway.Gateway, who gateway.Caller, input any) (any, error) {
	for _, param := range o.Params {
		switch field := param.In(input); {
		case param.Required && field.IsZero():
			return nil, api.Errorf(http.StatusBadRequest, "field %q is missing. %s", param.Name, param.Description)
		case field.CanInt() && field.Int() < 0:
			return nil, api.Errorf(http.StatusBadRequest, "%q is negative; give 0 or more, or leave it out", param.Name)
		}
	}
	return o.run(call{ctx, gw, who}, input)
}

// Trace gives a submitted call the trace context in the headers that it came with.
func Trace(input any, header map[string][]string) {
	if call, ok := input.(*submission); ok {
		call.TraceFrom(header)
	}
}

// In returns the parameter's field in an input.
func (p Param) In(input any) reflect.Value {
	return reflect.ValueOf(input).Elem().FieldByIndex(p.index)
}

// Cards returns the cards that an output puts before a reviewer. A front end passes them to
// [gateway.Gateway.Shown] once it has delivered them.
func Cards(who gateway.Caller, output any) []api.Ticket {
	if who.Role != events.Reviewer {
		return nil
	}
	switch output := output.(type) {
	case *api.Cards:
		return output.Cards
	case *api.Ticket:
		if output.State == lanes.Pending { // no other is recorded as shown
			return []api.Ticket{*output}
		}
	}
	return nil
}

func define[In, Out any](name access.Operation, run func(call, *In) (Out, error)) *Operation {
	o := &Operation{
		Name:   name,
		Output: reflect.TypeFor[Out](),
		input:  reflect.TypeFor[In](),
		run: func(c call, input any) (any, error) {
			output, err := run(c, input.(*In))
			return &output, err
		},
	}
	hasBody := strings.HasPrefix(name.Route(), http.MethodPost) || strings.HasPrefix(name.Route(), http.MethodPut)
	for _, field := range reflect.VisibleFields(o.input) {
		switch {
		case field.Anonymous && hasBody && len(field.Index) == 1:
			o.Body = field.Type
		case !field.Anonymous && (!hasBody || len(field.Index) == 1):
			name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
			o.Params = append(o.Params, Param{name, field.Tag.Get("jsonschema"), field.Type, options == "", field.Index})
		}
	}
	return o
}

// command defines an operation that has no answer.
func command[In any](name access.Operation, run func(call, *In) error) *Operation {
	return define(name, func(c call, input *In) (Nothing, error) { return Nothing{}, run(c, input) })
}
