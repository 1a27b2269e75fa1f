package search

import (
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/inturn-gateway/inturn/events"
)

func TestTextIsFoundAsAPersonWouldTypeIt(t *testing.T) {
	e := &events.Event{Body: events.Body{
		Actor: "deploy-bot", Reason: `said "Hello"`,
		Admission: &events.Admission{
			Policy: events.Policy{Action: "refund"},
			Call: events.Call{
				Path: "/customers/cus_9Q?note=two%20words", Headers: map[string]string{"X-Trace": "Abc123", "X-Odd:": "ends in:"},
				Body: []byte("email=jane%40example.com&name=Jane+Doe"), Stdin: []byte("ÉCOLE"),
			},
		},
		Result: &events.Result{Body: []byte(`{"city":"Z\u00fcrich","url":"a\/b","n":7}`)},
	}}
	for text, want := range map[string]bool{
		"CUS_9q": true, "two words": true, "abc123": true, "jane@example.com": true, "jane doe": true, `"hello"`: true,
		"école": true, "zürich": true, "a/b": true, `"n":7`: true,
		"doe jane": false, "deploy-bot": false, "refund": false, "admission": false, "nowhere": false,
	} {
		body, err := json.Marshal(&e.Body)
		if err != nil {
			t.Fatal(err)
		}
		search := For(text)
		if may, got := search.MayBeIn(body), search.In(e); got != want || want && !may || text == "nowhere" && may {
			t.Errorf("%q: may be there: %t, is there: %t, want %t", text, may, got, want)
		}
	}
}
