package e2e

import (
	"fmt"
	"os"
	"testing"

	"github.com/inturn-gateway/inturn/lanes"
)

func TestATornLastWriteLosesNothingAcknowledged(t *testing.T) {
	t.Parallel()
	for _, written := range []int{3, 100} { // within the store's header, and within the payload
		t.Run(fmt.Sprint(written, " bytes"), func(t *testing.T) {
			w := alone(t, setup{})
			w.reversed()
			w.Kill()
			// The start of the first record stands in for the start of one that was never finished.
			block := w.commitsBlock()
			records, err := os.ReadFile(block)
			w.must(err)
			w.must(os.WriteFile(block, append(records, records[:written]...), 0o600))
			w.wantSoundLog()

			w.must(w.Start(t.Context()))
			w.approve("doc:1")
			w.settles("doc:2", lanes.Succeeded)
			w.crash()
			w.wantJournal("doc", inFlightStory, "1 succeeded, 2 dispatched, 2 succeeded")
			w.wantArrivals("doc", "1 A", "2 B")
			w.wantSoundLog()
		})
	}
}
