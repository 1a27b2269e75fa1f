package wire

import (
	"context"
	"encoding/json"
	"net/http"
)

// Serve offers g over HTTP at GatewayAddr, for the peers that have no HTTP front of their own.
func Serve(g Gateway) error {
	mux := http.NewServeMux()
	handle := func(pattern string, f func(*http.Request, *Ticket) error) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			var t Ticket
			if err := f(r, &t); err != nil {
				http.Error(w, err.Error(), http.StatusInternalServerError)
				return
			}
			_ = json.NewEncoder(w).Encode(t) // fails only if the caller has gone
		})
	}
	handle("GET /healthz", func(*http.Request, *Ticket) error { return nil })
	handle("POST /{op}", func(r *http.Request, t *Ticket) error {
		var c Call
		err := json.NewDecoder(r.Body).Decode(&c)
		if err != nil {
			return err
		}
		if r.PathValue("op") == "call" {
			t.Status, err = g.Call(r.Context(), c)
		} else {
			t.Ref, err = g.Submit(r.Context(), c)
		}
		return err
	})
	handle("POST /tickets/{lane}/{ref}/approve", func(r *http.Request, _ *Ticket) error {
		return g.Approve(r.Context(), r.PathValue("lane"), r.PathValue("ref"))
	})
	handle("GET /tickets/{lane}/{ref}", func(r *http.Request, t *Ticket) (err error) {
		t.Status, err = g.Wait(r.Context(), r.PathValue("lane"), r.PathValue("ref"))
		return err
	})
	return http.ListenAndServe(GatewayAddr, mux)
}

// Client is the Gateway that Serve offers, seen from another process.
type Client struct{}

const gatewayURL = "http://" + GatewayAddr

// Call implements Gateway.
func (Client) Call(ctx context.Context, c Call) (int, error) {
	var t Ticket
	err := Do(ctx, "POST", gatewayURL+"/call", "", c, &t)
	return t.Status, err
}

// Submit implements Gateway.
func (Client) Submit(ctx context.Context, c Call) (string, error) {
	var t Ticket
	err := Do(ctx, "POST", gatewayURL+"/submit", "", c, &t)
	return t.Ref, err
}

// Approve implements Gateway.
func (Client) Approve(ctx context.Context, lane, ref string) error {
	return Do(ctx, "POST", gatewayURL+"/tickets/"+lane+"/"+ref+"/approve", "", nil, nil)
}

// Wait implements Gateway.
func (Client) Wait(ctx context.Context, lane, ref string) (int, error) {
	var t Ticket
	err := Do(ctx, "GET", gatewayURL+"/tickets/"+lane+"/"+ref, "", nil, &t)
	return t.Status, err
}
