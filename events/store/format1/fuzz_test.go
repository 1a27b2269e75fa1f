package format1

import (
	"testing"

	"github.com/inturn-gateway/inturn/events"
)

// A block that holds no sound frame gives no record, and never passes without a word.
func FuzzReadBlock(f *testing.F) {
	f.Add(append(le.AppendUint32(nil, 40|hasHeadersBit), make([]byte, 60)...))
	f.Add([]byte("\x1e\x00\x00\x00\x01\x00\x00\x00\x00\x00\x00\x00 no frame with a checksum"))
	f.Fuzz(func(t *testing.T, data []byte) {
		r := reader{take: func(records []events.Record) error {
			t.Errorf("it gives %d records", len(records))
			return nil
		}}
		err := r.readBlock(&block{stream: journal, number: 1, isLast: true, data: append([]byte{}, data...)})
		if err != nil || isZero(data) != (r.Flaws == nil) {
			t.Errorf("it has the flaws %v (%v)", r.Flaws, err)
		}
	})
}
