package redact

import (
	"bytes"
	"encoding/binary"
	"strings"
	"unicode/utf16"
)

// wideMarker is the marker as [wide] gives it, so that UTF-16 around it stays readable.
var wideMarker = wide(Marker, binary.LittleEndian)

// wide returns text in UTF-16 without the NULs at its ends. For ASCII, both orders give the same.
func wide(text string, order binary.AppendByteOrder) string {
	var encoded []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		encoded = order.AppendUint16(encoded, unit)
	}
	return strings.Trim(string(encoded), "\x00")
}

func markerFor(secret []byte) string {
	if bytes.IndexByte(secret, 0) >= 0 {
		return wideMarker
	}
	return Marker
}
