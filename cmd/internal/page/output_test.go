package page_test

import (
	"strings"
	"sync"
	"testing"

	"github.com/inturn-gateway/inturn/harness/rig"
	"github.com/inturn-gateway/inturn/harness/target"
	"github.com/inturn-gateway/inturn/lanes/api"
)

func TestARunningCommandShowsItsLastLines(t *testing.T) {
	const traceparent = "00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01"
	d := newDesk(t)
	finished := make(chan struct{})
	finish := sync.OnceFunc(func() { close(finished) })
	defer finish()
	d.web1.Handle(func(target.Arrival) target.Answer {
		return target.Answer{Stdout: []byte(strings.Repeat("row\n", 500) + "<b>latest</b>\n"), Then: func() []byte {
			<-finished
			return nil
		}}
	})
	release := d.web1.Hold(target.Any)
	d.approve(d.submit(d.Client(rig.AgentA), api.Request{Target: "web1", Command: "migrate", Traceparent: traceparent}).Ref)
	b := d.browse(lead)
	b.open("web1:1")
	b.see(".ticket", traceparent)
	release()
	b.see(".ticket", "Output so far", "<b>latest</b>")
	_, err := d.Client(lead).Drain(t.Context(), api.DrainRequest{}, 0)
	check(t, err)
	b.see("body", "drained for a restart")
	finish()
	b.see(".ticket", "exit status 0")
}
