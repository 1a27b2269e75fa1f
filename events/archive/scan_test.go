package archive

import (
	"fmt"
	"math"
	"os"
	"slices"
	"testing"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/events/internal/logtest"
)

func TestAScanYieldsTheSoundRecordsAroundARangeOfIDs(t *testing.T) {
	m := newModel(t, 4000)
	var all []events.ID
	for i := range 300 {
		lane, count := fmt.Sprint("lane-", i%7), 1+i%3
		if i == 150 {
			count = 2000 // a frame that outgrows the buffer
		}
		m.add(lane, count)
		for _, r := range m.lanes[lane][len(m.lanes[lane])-count:] {
			all = append(all, r.ID)
		}
	}
	m.maintain()
	scan := func(first, last, limit int) (found []events.ID) {
		for record := range m.Scan(all[first], all[last], limit) {
			found = append(found, record.ID)
		}
		return found
	}
	end := len(all) - 1
	if got := scan(0, end, math.MaxInt); !slices.Equal(got, all) {
		t.Errorf("a scan of everything gave %d records of %d", len(got), len(all))
	}
	if got := scan(100, 200, math.MaxInt); !slices.Contains(got, all[100]) || !slices.Contains(got, all[200]) || len(got) > 200 {
		t.Errorf("a scan of 101 records gave %d", len(got))
	}
	if got := scan(0, end, 40_000); got != nil {
		t.Errorf("a scan over its limit gave %d records", len(got))
	}

	data := logtest.Must(os.ReadFile(m.path(2)))
	data[len(data)/2] ^= 1
	logtest.Check(t, os.WriteFile(m.path(2), data, 0o600))
	if got := scan(0, end, math.MaxInt); len(got) >= len(all) || got[len(got)-1] != all[end] {
		t.Errorf("with damage, a scan gave %d records of %d", len(got), len(all))
	}
}
