package store

import (
	"bytes"
	"os"
)

// A busy block of the journal ends in zeros that were written ahead. A frame that takes their place
// changes neither the file's size nor its extents, and so syncs in half the time.
const (
	roomBytes = 256 << 10
	// busyBlock is the size from which a block gets room, for frames that are no larger than it.
	busyBlock = 64 << 10
)

// withoutRoom cuts the zeros off what follows a block's last sound frame, but for those that end a
// frame's checksum.
func withoutRoom(f framer, end []byte, offset int) []byte {
	written := len(bytes.TrimRight(end, "\x00"))
	if (offset+written)%sector == 0 && endsInChecksum(f, end, written) {
		return end[:written]
	}
	for n := written; written >= frameHead && n < written+frameChecksum && n <= len(end); n++ {
		if _, sound := f.open(end[:n]); sound || frameLength(end) == n {
			return end[:n]
		}
	}
	return end[:written]
}

// endsInChecksum reports whether a frame is sound as far as it is written, which is into its checksum.
func endsInChecksum(f framer, end []byte, written int) bool {
	const dataStart = frameHead + len(journalName)
	if written < dataStart {
		return false
	}
	dataEnd := frameLength(end) - frameChecksum
	return dataStart <= dataEnd && dataEnd < written &&
		bytes.HasPrefix(f.appendFrame(nil, frameSequence(end), []byte(journalName), end[dataStart:dataEnd]), end[:written])
}

// copyWritten copies a block whose room may be filling. A single read could find zeros in one place
// and a later frame behind them, so the first read only learns how far the block is written.
func copyWritten(from, to string) error {
	block, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	written := len(bytes.TrimRight(block, "\x00")) + frameChecksum
	if block, err = os.ReadFile(from); err != nil {
		return err
	}
	return os.WriteFile(to, block[:min(written, len(block))], 0o600) //nolint:gosec // The path is in a temporary folder.
}
