package server

import (
	"context"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"github.com/inturn-gateway/inturn/events/clock"
)

// Go lets a heap double between two collections. One of more than smallHeap grows by that much
// instead, or by half if that is more, since its garbage would cost more than the collections do.
const smallHeap = 32 << 20

func growthPercent(live uint64) int { return int(min(max(100*smallHeap/(live+1), 50), 100)) }

// limitHeapGrowth runs until ctx ends. It leaves alone what the operator has set.
func limitHeapGrowth(ctx context.Context) {
	if os.Getenv("GOGC") != "" {
		return
	}
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	for set := 100; clock.Sleep(ctx, time.Second); {
		metrics.Read(live)
		if percent := growthPercent(live[0].Value.Uint64()); percent != set {
			set = percent
			debug.SetGCPercent(percent)
		}
	}
}
