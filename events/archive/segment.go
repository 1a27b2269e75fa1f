package archive

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/inturn-gateway/inturn/events"
)

const (
	segmentSuffix = ".segment"
	// format is the version of the segments' format.
	format = 1
)

// about is the payload of a segment's first frame.
type about struct {
	Format int       `json:"format"`
	Log    events.ID `json:"log"`
}

// segment is what is known of one file.
type segment struct {
	number   int
	size     int
	sequence uint64    // of its last commit
	newest   events.ID // the highest of its records

	lanes    map[string]*run // nil once the catalog has them
	erasures map[string][]events.Erasure
}

// run says where some of a lane's frames lie in a segment.
type run struct {
	first  uint64 // the position of its first record; the catalog does not keep it
	frames []location
}

type location struct {
	offset, length int
	last           uint64 // the highest position in this frame or before it in the run
}

func (r *run) last() uint64 { return r.frames[len(r.frames)-1].last }

// add notes a frame of records.
func (s *segment) add(offset, length int, records []events.Record) {
	at, r := location{offset: offset, length: length}, s.lanes[records[0].Lane]
	if r == nil {
		r = &run{first: records[0].Position}
		s.lanes[records[0].Lane] = r
	} else {
		at.last = r.last()
	}
	for i := range records {
		if at.last = max(at.last, records[i].Position); records[i].ID.Compare(s.newest) > 0 {
			s.newest = records[i].ID
		}
	}
	r.frames = append(r.frames, at)
}

// SegmentPath returns the path of a segment in an archive's folder.
func SegmentPath(dir string, number int) string {
	return filepath.Join(dir, fmt.Sprintf("%08d%s", number, segmentSuffix))
}

// ListSegments returns the numbers of the segments in a folder, in order.
func ListSegments(dir string) (numbers []int, _ error) {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		if digits, ok := strings.CutSuffix(entry.Name(), segmentSuffix); ok {
			if n, err := strconv.Atoi(digits); err == nil && n > 0 {
				numbers = append(numbers, n)
			}
		}
	}
	slices.Sort(numbers)
	return numbers, err
}

// encodeHeader returns the frames that let a segment stand alone.
func encodeHeader(log events.ID, latest Checkpoint, after uint64) []byte {
	b := appendFrame(nil, aboutFrame, func(b []byte) []byte { return fmt.Appendf(b, `{"format":%d,"log":"%s"}`, format, log) })
	return (&Commit{Sequence: after, Checkpoint: latest}).AppendTo(b)
}

// contents is all that a pass over a segment finds.
type contents struct {
	*segment
	about      about
	checkpoint Checkpoint // the last one
	damage     []frame
	// The file is whole commits up to soundBytes, and the last of them has soundSequence.
	soundBytes    int
	soundSequence uint64
	// unsigned says that no checkpoint event follows the last damage.
	unsigned bool
}

func (c *contents) isSound() bool { return c.soundBytes == c.size }

// scan goes through the bytes of a segment that follows the commit with sequence after.
func scan(number int, data []byte, after uint64) (*contents, error) {
	c := &contents{segment: &segment{number: number, size: len(data), lanes: map[string]*run{}}, soundSequence: after}
	var records []events.Record
	sofar := Commit{Sequence: after}
	for f := range frames(data) {
		var err error
		switch f.kind {
		case damaged:
			c.damage, c.unsigned = append(c.damage, f), true
		case aboutFrame:
			if err = json.Unmarshal(f.payload, &c.about); err == nil && c.about.Format != format {
				err = fmt.Errorf("it has format %d", c.about.Format)
			}
		case recordsFrame:
			if records, err = parseRecords(records[:0], f.payload); err == nil {
				c.add(f.offset, len(f.raw), records)
				c.unsigned = c.unsigned && records[len(records)-1].Kind != events.Checkpointed
			}
		default:
			if err = sofar.take(f); f.kind == commitFrame && c.damage == nil {
				c.soundBytes, c.soundSequence = f.offset+len(f.raw), sofar.Sequence
			}
		}
		if err != nil { // Its checksum is right, so it was written like this.
			return nil, fmt.Errorf("segment %d cannot be read at byte %d, and may be of a newer inturn: %w", number, f.offset, err)
		}
	}
	c.sequence, c.checkpoint, c.erasures = sofar.Sequence, sofar.Checkpoint, sofar.Erasures
	return c, nil
}
