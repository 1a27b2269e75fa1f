package gateway_test

import (
	"strings"
	"testing"
	"time"

	"github.com/inturn-gateway/inturn/lanes/api"
)

func TestCardsArePagedByLaneAndTicket(t *testing.T) {
	inWorld(t, baseConfig, func(w *world) {
		refs := func(lane string) string {
			var all []string
			for page := (api.Page{Limit: 2}); ; {
				list := ok(w.Cards(w.Context(), w.lead, lane, page))
				for _, card := range list.Cards {
					all = append(all, card.Ref)
				}
				if page.Cursor = list.Next; page.Cursor == "" {
					return strings.Join(all, " ")
				}
			}
		}
		for _, id := range []string{"c", "a", "b", "ab", "a", "c", "a"} {
			ok(w.submit(w.a, post("/ask/"+id)))
		}
		ok(w.Reject(w.Context(), w.lead, "doc-b:1", api.Decision{}))
		w.equal("all", refs(""), "doc-a:1 doc-a:2 doc-a:3 doc-ab:1 doc-c:1 doc-c:2")
		w.equal("one lane", refs("doc-a"), "doc-a:1 doc-a:2 doc-a:3")
		w.equal("a lane that never was", refs("doc-aa"), "")

		w.pass(time.Minute) // doc-b leaves memory
		ok(w.submit(w.a, post("/ask/b")))
		w.equal("a lane that came back", refs("doc-b"), "doc-b:2")
	})
}
