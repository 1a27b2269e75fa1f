package page

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/inturn-gateway/inturn/lanes/gateway"
)

func TestLinksRunOutAndAreBounded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var l links
		works := func(code string) bool {
			_, valid := l.redeem(code)
			return valid
		}
		alice, bob := gateway.Caller{Name: "alice"}, gateway.Caller{Name: "bob"}
		other, oldest := l.issue(bob), l.issue(alice)
		var newest string
		for range linksPerReviewer {
			newest = l.issue(alice)
		}
		if works(oldest) || !works(other) || len(l.unused) != linksPerReviewer {
			t.Errorf("%d links are kept, or the wrong ones", len(l.unused))
		}
		time.Sleep(linkLife)
		if works(newest) {
			t.Error("a link outlived its time")
		}
	})
}
