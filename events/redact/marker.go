package redact

import (
	"encoding/base64"
	"sync"
)

// markers also knows the marker as a shell escapes it, and in base64 so as to find that encoded again.
var markers = sync.OnceValue(func() *Redactor {
	return New(Marker, `\[redacted\]`, base64.RawStdEncoding.EncodeToString([]byte(Marker)))
})

// HoldsMarker reports whether text has the [Marker] in any form in which a secret would be found.
func HoldsMarker(text []byte) bool {
	_, found := markers().Cut(text, len(text), false)
	return found
}
