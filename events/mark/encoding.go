package mark

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"hash/crc32"
	"strings"

	"github.com/oklog/ulid/v2"

	"github.com/inturn-gateway/inturn/events"
)

const (
	title = "inturn mark v1 "
	// The first line is the title, the log's id, the event's id, the ticket in hex, a flag and a checksum.
	headerBytes = 15 + 27 + 27 + 17 + 2 + 9
	maxBytes    = 1 << 30
)

type header struct {
	Progress
	log       events.ID // zero in a blank mark
	restoring bool
}

// appendLine runs after each commit, so it does without fmt.
func (h *header) appendLine(b []byte) []byte {
	b = append(b, title...)
	for _, id := range [...]events.ID{h.log, h.Event} {
		var text [ulid.EncodedSize]byte
		_ = id.MarshalTextTo(text[:]) // it fails only for another size
		b = append(append(b, text[:]...), ' ')
	}
	var number [8]byte
	flag := " - "
	if h.restoring {
		flag = " R "
	}
	b = append(hex.AppendEncode(b, binary.BigEndian.AppendUint64(number[:0], h.Ticket)), flag...)
	return append(hex.AppendEncode(b, binary.BigEndian.AppendUint32(number[:0], crc32.ChecksumIEEE(b))), '\n')
}

// parseHeader gives the zero header for a line that is damaged.
func parseHeader(text []byte) (h header, sound bool) {
	line := text[:min(len(text), headerBytes)]
	var log, event, flag string
	_, _ = fmt.Sscanf(string(line), title+"%s %s %x %s", &log, &event, &h.Ticket, &flag) // the comparison finds any fault
	h.log, _ = ulid.Parse(log)
	h.Event, _ = ulid.Parse(event)
	if h.restoring = flag == "R"; !bytes.Equal(line, h.appendLine(nil)) {
		return header{}, false
	}
	return h, true
}

// isMark keeps a mistaken mark_file from overwriting another file. It passes a mark that is empty,
// zeroed, cut or has a few bytes altered.
func isMark(text []byte) bool {
	differences := 0
	for i := range min(len(text), len(title)) {
		if text[i] != title[i] && text[i] != 0 {
			differences++
		}
	}
	return differences <= 2
}

// appendLine starts with a line break, so that a torn line before it stays apart.
func (r Revocation) appendLine(b []byte) []byte {
	if r.Session != "" {
		return fmt.Appendf(b, "\nsession %s", r.Session)
	}
	if r.Replaced {
		return fmt.Appendf(b, "\nreplaced %s", r.Token)
	}
	return fmt.Appendf(b, "\ntoken %s", r.Token)
}

func parseRevocations(text []byte) (all []Revocation) {
	for line := range bytes.Lines(text[min(len(text), headerBytes):]) {
		switch words := strings.Fields(string(line)); {
		case len(words) != 2:
		case words[0] == "token", words[0] == "replaced":
			all = append(all, Revocation{Token: words[1], Replaced: words[0] == "replaced"})
		case words[0] == "session":
			all = append(all, Revocation{Session: words[1]})
		}
	}
	return all
}
