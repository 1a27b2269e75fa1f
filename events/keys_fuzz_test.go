package events_test

import (
	"bytes"
	"testing"

	"github.com/inturn-gateway/inturn/events"
)

// A text that passes for a key gives the same key once it has been written out, and a key file gives its reading key.
func FuzzParseKeys(f *testing.F) {
	keys := events.NewKeys().Rotated()
	f.Add(append([]byte("\ufeff# a note\r\n"), keys.Encode()...))
	f.Add(keys.ReadingKey.Encode())
	f.Fuzz(func(t *testing.T, text []byte) {
		reading, err := events.ParseReadingKey(text)
		if whole, wholeErr := events.ParseKeys(text); wholeErr == nil && (err != nil || !bytes.Equal(whole.ReadingKey.Encode(), reading.Encode())) {
			t.Fatalf("the key file does not give its reading key: %v", err)
		}
		if err != nil {
			return
		}
		again, err := events.ParseReadingKey(reading.Encode())
		if err != nil || again.Newest() != reading.Newest() || again.ActorPseudonym("a") != reading.ActorPseudonym("a") {
			t.Errorf("the key is read back as another: %v", err)
		}
	})
}
