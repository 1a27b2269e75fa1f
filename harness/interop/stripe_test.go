package interop

import (
	"net/http"
	"testing"

	"github.com/stripe/stripe-go/v85"
)

func stripeAPI() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /v1/customers/cus_7", answer(http.StatusOK, `{"id": "cus_7", "object": "customer", "name": "Acme"}`))
	mux.HandleFunc("POST /v1/customers/cus_7", func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Idempotency-Key") == "" {
			http.Error(w, "no Idempotency-Key", http.StatusBadRequest)
			return
		}
		answer(http.StatusOK, `{"id": "cus_7", "object": "customer", "name": "Acme Ltd"}`)(w, r)
	})
	return mux
}

func TestStripeGoReadsAndWrites(t *testing.T) {
	t.Parallel()
	s := newService(t, "stripe", plain, stripeAPI())
	ctx := bounded(t)
	client := stripe.NewClient(s.agent, stripe.WithBackends(stripe.NewBackendsWithConfig(&stripe.BackendConfig{
		URL:           new(s.URL + "/v1/t/stripe"),
		LeveledLogger: &stripe.LeveledLogger{Level: stripe.LevelNull},
	})))

	customer, err := client.V1Customers.Retrieve(ctx, "cus_7", nil)
	check(t, err)
	equal(t, "the name", customer.Name, "Acme")

	rename := func(name string) (string, error) {
		customer, err := client.V1Customers.Update(ctx, "cus_7", &stripe.CustomerUpdateParams{Name: &name})
		if err != nil {
			return "", err
		}
		return customer.Name, nil
	}
	equal(t, "the new name", s.rejectThenApprove("stripe-cus_7", rename, "Acne", "Acme Ltd"), "Acme Ltd")
	equal(t, "writes", s.written(), []arrival{{Call: "POST /v1/customers/cus_7", Ticket: "2", Body: "name=Acme+Ltd"}})
}
