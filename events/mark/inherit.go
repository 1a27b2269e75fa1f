package mark

import (
	"errors"
	"io/fs"
	"os"

	"github.com/inturn-gateway/inturn/events"
)

// Inherit makes a mark that is missing from the furthest of those that its log had under other
// names. A zero log stands for any.
func Inherit(path string, log events.ID, former ...string) error {
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
		return nil // Open reports it.
	}
	var furthest string
	var reached events.ID
	for _, name := range former {
		text, _ := os.ReadFile(name) // one that cannot be read is not sound
		if h, sound := parseHeader(text); sound && (log.IsZero() || h.log == log) && h.Event.Compare(reached) > 0 {
			furthest, reached = name, h.Event
		}
	}
	if furthest == "" {
		return nil
	}
	return unwritable(os.Rename(furthest, path))
}
