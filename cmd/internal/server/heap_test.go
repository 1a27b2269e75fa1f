package server

import (
	"runtime"
	"runtime/debug"
	"testing"
	"testing/synctest"
	"time"
)

func TestALargeHeapGrowsByHalfUnlessTheOperatorHasChosen(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(100))
	defer runtime.KeepAlive(make([]byte, 4*smallHeap))
	runtime.GC()
	for gogc, want := range map[string]int{"": 50, "100": 100} {
		t.Setenv("GOGC", gogc)
		synctest.Test(t, func(t *testing.T) {
			go limitHeapGrowth(t.Context())
			time.Sleep(2 * time.Second) // on the bubble's clock
		})
		if got := debug.SetGCPercent(100); got != want {
			t.Errorf("with GOGC=%q, it grows by %d%%, want %d%%", gogc, got, want)
		}
	}
}
