package store

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"
	"sync"
	"syscall"

	"github.com/oklog/ulid/v2"

	"github.com/inturn-gateway/inturn/events"
)

// Lanes are written through JetStream and read from its block files. JetStream loads a block of
// 4 MiB to return one message, and in the archive a lane has a message or two in every block: read
// that way, a log of 2 GB took as much memory.

// lastIDHeader is on every message of a lane, and names the highest id in it.
const lastIDHeader = "Inturn-Last-Id"

// unknownID stands for the id in a header that cannot be read. No id is above it.
var unknownID = events.ID(bytes.Repeat([]byte{0xff}, len(events.ID{})))

// location is where a message's frame lies. The zero location is that of a message that is gone.
type location struct{ block, offset, length uint32 }

func (at location) precedes(other location) bool {
	return at.block < other.block || at.block == other.block && at.offset < other.offset
}

// catalog says where the messages of each lane lie in one stream.
type catalog struct {
	mu    sync.Mutex
	lanes map[string]*listing

	// What the blocks held when they were skimmed.
	messages, lastSeq uint64
}

type listing struct {
	locations []location
	lastID    events.ID
}

func newCatalog() *catalog { return &catalog{lanes: map[string]*listing{}} }

// add notes a lane's next message, and returns all of its messages.
func (c *catalog) add(lane string, at location, lastID events.ID) []location {
	c.mu.Lock()
	defer c.mu.Unlock()
	l := c.lanes[lane]
	if l == nil {
		l = new(listing)
		c.lanes[lane] = l
	}
	if l.locations = append(l.locations, at); lastID.Compare(l.lastID) > 0 {
		l.lastID = lastID
	}
	return l.locations
}

func (c *catalog) addFrames(stream string, frames []frameInfo) {
	for _, f := range frames {
		if f.seq&markerBits != 0 {
			continue
		}
		c.messages, c.lastSeq = c.messages+1, f.seq
		if lane, ok := laneOf(stream, f.subject); ok {
			c.add(lane, f.location, f.lastID)
		}
	}
}

func (c *catalog) locations(lane string) []location {
	c.mu.Lock()
	defer c.mu.Unlock()
	if l := c.lanes[lane]; l != nil {
		return l.locations
	}
	return nil
}

// from returns a catalog of the messages in a block and those after it.
func (c *catalog) from(block int) *catalog {
	c.mu.Lock()
	defer c.mu.Unlock()
	rest := newCatalog()
	for lane, l := range c.lanes {
		for _, at := range l.locations {
			if int(at.block) >= block {
				rest.add(lane, at, l.lastID)
			}
		}
	}
	return rest
}

// appendSince appends the lanes that may have a record with an id above since.
func (c *catalog) appendSince(lanes []string, since events.ID) []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	for lane, l := range c.lanes {
		if since.IsZero() || l.lastID.Compare(since) > 0 {
			lanes = append(lanes, lane)
		}
	}
	return lanes
}

// readCatalog skims the blocks of a stream that is known to be in order.
func readCatalog(folder, stream string) (*catalog, error) {
	blocks, err := listBlocks(folder)
	if err != nil {
		return nil, err
	}
	c := newCatalog()
	for _, block := range blocks {
		frames, _, err := skimBlock(folder, block)
		if err != nil {
			return nil, err
		}
		c.addFrames(stream, frames)
	}
	return c, nil
}

// subjectOf returns the subject of a lane's messages in a stream.
func subjectOf(stream, lane string) string {
	if stream == archiveName {
		return archiveName + "." + lane
	}
	return stream
}

// laneOf returns the lane that a message with this subject in this stream is of.
func laneOf(stream, subject string) (string, bool) {
	if stream != archiveName {
		return strings.CutPrefix(stream, lanePrefix)
	}
	lane, ok := strings.CutPrefix(subject, archiveName+".")
	return lane, ok && isLaneName(lane)
}

// findLastID looks for lastIDHeader in the start of a frame.
func findLastID(frame []byte) events.ID {
	var id events.ID
	_, value, _ := bytes.Cut(frame, []byte(lastIDHeader+": "))
	if len(value) < ulid.EncodedSize || id.UnmarshalText(value[:ulid.EncodedSize]) != nil {
		return unknownID
	}
	return id
}

// read returns the data of the message at a location, having checked it against its checksum.
func (st *stream) read(at location) ([]byte, error) {
	frame := make([]byte, at.length)
	// Without O_NONBLOCK, os sets and clears that flag itself, in four more system calls.
	f, err := os.OpenFile(blockPath(st.folder, int(at.block)), os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err == nil {
		_, err = f.ReadAt(frame, int64(at.offset))
		f.Close()
	}
	switch {
	case st.replaced.Load():
		return nil, errReplaced
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, io.EOF), errors.Is(err, syscall.EIO):
		return nil, st.suspect()
	case err != nil:
		return nil, err
	}
	data, sound := newFramer(st.name, int(at.block)).open(frame)
	if !sound || frameLength(frame) != len(frame) { // No checksum covers the length.
		return nil, st.suspect()
	}
	return data, nil
}
