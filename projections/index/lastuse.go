package index

import (
	"time"

	"github.com/inturn-gateway/inturn/events"
)

// When a token was last used is the one thing here that the log does not hold: recording it there
// would make every read a write. So it is this node's own, and a rebuild forgets it.

func lastUseKey(token events.Pseudonym) []byte { return append([]byte("used "), token[:]...) }

// SaveLastUse notes when tokens were last used.
func (x *Index) SaveLastUse(uses map[events.Pseudonym]time.Time) error {
	x.writing.Lock()
	defer x.writing.Unlock()
	return x.update(func(w *writer) {
		for token, at := range uses {
			w.put(metaBucket, lastUseKey(token), at.UTC().AppendFormat(nil, time.RFC3339))
		}
	})
}

// LastUse returns what SaveLastUse noted of a token, or zero.
func (x *Index) LastUse(token events.Pseudonym) time.Time {
	at, _ := time.Parse(time.RFC3339, string(x.get(metaBucket, lastUseKey(token))))
	return at
}
