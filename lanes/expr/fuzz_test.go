package expr_test

import (
	"encoding/json"
	"math/big"
	"testing"
)

// If a limit holds for a body, it holds for the exact number that a lenient decoder reads from it.
func FuzzJSON(f *testing.F) {
	for _, seed := range []string{
		`{"amount": 4999.5}`, `{"amount": 5e3}`, `{"amount": 4999.99999999999999999}`, `{"amount": 1, "Amount": 9000}`, `{"amount": 18446744073709551617}`,
	} {
		f.Add(seed)
	}
	small, err := env.Condition("json.amount < 5000")
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, body string) {
		holds, err := small.Holds(facts(body))
		if err != nil {
			return
		}
		var read struct{ Amount json.Number }
		if err := json.Unmarshal([]byte(body), &read); err != nil {
			t.Fatalf("the condition was evaluated, and encoding/json says: %v", err)
		}
		if exact, ok := new(big.Rat).SetString(string(read.Amount)); ok && holds != (exact.Cmp(big.NewRat(5000, 1)) < 0) {
			t.Errorf("the condition is %t for %s", holds, read.Amount)
		}
	})
}
