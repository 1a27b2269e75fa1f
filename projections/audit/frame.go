package audit

import (
	"bufio"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"hash"
	"io"
	"slices"
)

// An export is its title and then frames: a kind, a 32-bit length and that many bytes.
const (
	titlePrefix = "inturn export v"
	exportTitle = titlePrefix + "1\n"

	aboutFrame   = 'A' // the first: what the export is of, as JSON
	laneFrame    = 'L' // a lane's name; the frames up to the next one are that lane's
	recordsFrame = 'R' // records, end to end
	damageFrame  = 'D' // a position, and why the log could not be read there
	endFrame     = 'E' // the last: the SHA-256 of every byte before the hash itself

	frameHeadBytes = 5
	endFrameBytes  = frameHeadBytes + sha256.Size
	maxFrameBytes  = 64 << 20
	// fullFrameBytes of records end a frame, so that a reader holds little more for each lane.
	fullFrameBytes = 32 << 10
)

func frameHead(kind byte, length int) []byte {
	return binary.BigEndian.AppendUint32([]byte{kind}, uint32(length)) //nolint:gosec // At most maxFrameBytes.
}

// frameWriter keeps its first error, so that callers check once.
type frameWriter struct {
	out *bufio.Writer
	sum hash.Hash
	err error
}

func newFrameWriter(w io.Writer) *frameWriter {
	f := &frameWriter{out: bufio.NewWriterSize(w, 2*fullFrameBytes), sum: sha256.New()}
	f.write([]byte(exportTitle))
	return f
}

func (f *frameWriter) write(b []byte) {
	if f.err == nil {
		f.sum.Write(b)
		_, f.err = f.out.Write(b)
	}
}

func (f *frameWriter) frame(kind byte, payload []byte) {
	if len(payload) > maxFrameBytes && f.err == nil {
		f.err = fmt.Errorf("a record of %d bytes is over an export's limit of %d", len(payload), maxFrameBytes)
	}
	f.write(frameHead(kind, len(payload)))
	f.write(payload)
}

func (f *frameWriter) end() error {
	f.write(frameHead(endFrame, sha256.Size))
	f.write(f.sum.Sum(nil))
	if f.err != nil {
		return f.err
	}
	return f.out.Flush()
}

// errFraming reports bytes that are not a frame.
var errFraming = errors.New("its frames do not fit the file")

// readFrame reads the next frame, which has to fit in room bytes. It reuses buffer if it can.
func readFrame(r io.Reader, room int64, buffer []byte) (kind byte, payload []byte, err error) {
	var head [frameHeadBytes]byte
	if room < frameHeadBytes {
		return 0, nil, errFraming
	}
	if _, err := io.ReadFull(r, head[:]); err != nil {
		return 0, nil, err
	}
	length := int64(binary.BigEndian.Uint32(head[1:]))
	if length == 0 || length > min(maxFrameBytes, room-frameHeadBytes) {
		return 0, nil, errFraming
	}
	payload = slices.Grow(buffer[:0], int(length))[:length]
	_, err = io.ReadFull(r, payload)
	return head[0], payload, err
}
