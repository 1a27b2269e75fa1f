package httpapi

import (
	"net/http"
	"reflect"
	"sync"

	"github.com/inturn-gateway/inturn/cmd/internal/httpio"
	"github.com/inturn-gateway/inturn/cmd/internal/ops"
	"github.com/inturn-gateway/inturn/lanes/access"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/config"
	"github.com/inturn-gateway/inturn/lanes/gateway"
)

// handler answers a request, or returns the problem to answer with.
type handler func(http.ResponseWriter, *http.Request) error

// route is how HTTP serves an operation. The mux and the OpenAPI document are both made from it.
type route struct {
	params    []ops.Param
	body      reflect.Type
	output    reflect.Type
	mediaType string  // of the answer
	handle    handler // nil if another package serves it
}

var exportParams = []ops.Param{{Name: "lane", Description: "Only these lanes.", Type: reflect.TypeFor[[]string]()}}

// routes has an entry for each of [access.Operations].
func (s *server) routes(version string) map[access.Operation]route {
	routes := map[access.Operation]route{
		access.Changes:      {mediaType: httpio.EventStreamType, output: reflect.TypeFor[api.Change](), handle: s.changes},
		access.Export:       {mediaType: exportType, params: exportParams, handle: s.export},
		access.SignIn:       {mediaType: httpio.JSONType, output: reflect.TypeFor[api.Login]()},
		access.BeginSignIn:  {mediaType: httpio.JSONType, body: reflect.TypeFor[api.NewSignIn](), output: reflect.TypeFor[api.PendingSignIn]()},
		access.FinishSignIn: {mediaType: httpio.JSONType, body: reflect.TypeFor[api.SignInCode](), output: reflect.TypeFor[api.SignInToken]()},
		access.Health:       {mediaType: "text/plain", handle: s.health},
		access.Metrics:      {mediaType: "text/plain"},
		access.ConfigSchema: {mediaType: httpio.JSONType, handle: serveDocument(func() ([]byte, error) { return config.Schema(), nil })},
		access.OpenAPI:      {mediaType: httpio.JSONType, handle: serveDocument(func() ([]byte, error) { return describe(s.routes(version), version) })},
	}
	for _, op := range ops.All() {
		routes[op.Name] = route{op.Params, op.Body, op.Output, httpio.JSONType, s.operate(op)}
	}
	return routes
}

// authorize comes before a request's input is read, so that a refusal gives nothing else away.
func (s *server) authorize(r *http.Request, op access.Operation) (gateway.Caller, error) {
	who, err := s.identify(r)
	if err != nil {
		return who, err
	}
	return who, s.gw.Authorize(who, op)
}

func (s *server) operate(op *ops.Operation) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		who, err := s.authorize(r, op.Name)
		if err != nil {
			return err
		}
		input, err := s.readInput(op, who, r)
		if err != nil {
			return err
		}
		ctx, delivery := gateway.WithDelivery(r.Context())
		defer httpio.ConfirmDelivery(w, delivery)
		if r.Method == http.MethodHead {
			delivery.Failed()
		}
		output, err := op.Run(ctx, s.gw, who, input)
		if err != nil {
			return err
		}
		if _, none := output.(*ops.Nothing); none {
			w.WriteHeader(http.StatusNoContent)
			return nil
		}
		if err := httpio.WriteJSON(w, http.StatusOK, httpio.JSONType, output); err != nil {
			return err
		}
		if cards := ops.Cards(who, output); len(cards) > 0 && r.Method != http.MethodHead && httpio.Flush(w) {
			s.gw.Shown(who, cards...)
		}
		return nil
	}
}

func (s *server) health(w http.ResponseWriter, _ *http.Request) error {
	if err := s.gw.Health(); err != nil {
		return api.Errorf(http.StatusServiceUnavailable, "%v", err)
	}
	httpio.Write(w, http.StatusOK, "text/plain; charset=utf-8", []byte("ok\n"))
	return nil
}

// serveDocument builds its document on the first request, to keep that work out of start-up.
func serveDocument(build func() ([]byte, error)) handler {
	build = sync.OnceValues(build)
	return func(w http.ResponseWriter, _ *http.Request) error {
		document, err := build()
		if err == nil {
			httpio.Write(w, http.StatusOK, httpio.JSONType, document)
		}
		return err
	}
}
