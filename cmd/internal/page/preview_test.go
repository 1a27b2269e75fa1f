package page_test

import (
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"

	"github.com/inturn-gateway/inturn/harness/rig"
	"github.com/inturn-gateway/inturn/harness/target"
)

func TestACardShowsItsChangeComesBackAndIsChecked(t *testing.T) {
	d := newDesk(t, `  scale: {target: docs, match: POST /scale, lane: scale, preview: {get: /scale, format: yaml},
    check: {get: /scale, applied: answer.json.replicas == json.replicas, every: 1h}}`)
	var replicas atomic.Int64
	replicas.Store(3)
	d.docs.Handle(func(a target.Arrival) target.Answer {
		return target.Answer{Body: fmt.Appendf(nil, `{"name": "<b>api</b>", "replicas": %d}`, replicas.Load()), Lose: a.Method == http.MethodPost}
	})
	b := d.browse(lead)
	ref := d.submit(d.Client(rig.AgentA), post("/scale", `{"replicas": 7}`)).Ref
	b.open(ref)
	b.see(".diff del", "replicas: 3")
	b.see(".diff ins", "replicas: 7")
	b.see(".ticket", "That is all it knows", "<b>api</b>", "if the resource is still as shown")
	b.settled(ref)

	replicas.Store(4)
	b.click(".go")
	b.see(".ticket", "Reopened: needs a new decision", "Changed since the approval", "+replicas: 4")
	b.see(row(ref), "reopened")
	b.photograph("reopened")
	b.settled(ref)
	b.click(".go")

	b.see(".ticket", "What became of ticket 1?", "found no sign of the call")
	b.photograph("checked")
	replicas.Store(7)
	b.click(".check-again")
	b.see(".ticket", "Resolved as applied by check", "found the call applied")
}
