package events_test

import (
	"reflect"
	"strings"
	"testing"

	"github.com/inturn-gateway/inturn/events"
)

func TestOnlyTheValidPartOfATraceContextIsKept(t *testing.T) {
	const ids = "-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01"
	long := "k=" + strings.Repeat("v", 250)
	for _, c := range []struct {
		parent, state string
		want          *events.Trace
	}{
		{" 00" + ids, "a=1 , ,t@v=x y", &events.Trace{Parent: "00" + ids, State: "a=1,t@v=x y"}},
		{"01" + ids + "-later", "", &events.Trace{Parent: "00" + ids}},
		{"00" + ids, "A=1,b=2\r\nHost: x,c=d=e,f=é,ok=1", &events.Trace{Parent: "00" + ids, State: "ok=1"}},
		{"00" + ids, strings.Repeat(long+",", 3), &events.Trace{Parent: "00" + ids, State: long + "," + long}},
		{"00" + ids, strings.Repeat("a=1,", 40), &events.Trace{Parent: "00" + ids, State: strings.Repeat("a=1,", 31) + "a=1"}},
		{"", "a=1", nil},
		{"ff" + ids, "", nil},
		{"00" + ids + "-more", "", nil},
		{"00" + ids + ",00" + ids, "", nil},
		{"00" + ids + "\n", "", nil},
		{"00" + strings.ToUpper(ids), "", nil},
		{"00-" + strings.Repeat("0", 32) + "-00f067aa0ba902b7-01", "", nil},
		{"00-4bf92f3577b34da6a3ce929d0e0e4736-0000000000000000-01", "", nil},
	} {
		if got := events.ParseTrace(c.parent, c.state); !reflect.DeepEqual(got, c.want) {
			t.Errorf("%q, %q: got %+v, want %+v", c.parent, c.state, got, c.want)
		}
	}
}
