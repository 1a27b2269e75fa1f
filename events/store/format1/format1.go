// Package format1 reads a data folder of the first release, which kept its records in the block
// files of nats-server 2.15. It changes no file. It is frozen: no later release writes such a folder.
//
// A lane's records lie on the shelf, in the archive stream, in the lane's stream and in the journal,
// oldest first. After a crash these overlap.
package format1

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/events/archive"
)

const (
	journal = "journal"
	streams = "jetstream/$G/streams"
)

// Files are what only the first release has a use for.
var Files = []string{"shelf", "jetstream", "cluster", "index.db", journal}

// HasJournal reports whether the first release has run in a folder.
func HasJournal(dir string) bool { return exists(filepath.Join(dir, journal)) }

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// Findings is what is wrong with the files.
type Findings struct {
	Flaws []archive.Flaw
	// JournalDamaged says that the latest records of any lane may be lost.
	JournalDamaged bool
}

// block is one file of a stream.
type block struct {
	stream, folder string // the folder is relative to the data folder
	number         int
	isLast         bool
	data           []byte // nil until it is read
}

func (b *block) path() string { return filepath.Join(b.folder, "msgs", strconv.Itoa(b.number)+".blk") }

type reader struct {
	Findings
	dir         string
	take        func([]events.Record) error
	lastJournal uint64 // the sequence of its last frame
}

// Read calls take with each run of one lane's records, in the order in which a lane is read.
func Read(dir string, take func([]events.Record) error) (Findings, error) {
	r := reader{dir: dir, take: take}
	blocks, err := r.load()
	for i := 0; i < len(blocks) && err == nil; i++ {
		err, blocks[i] = r.readBlock(blocks[i]), nil
	}
	return r.Findings, err
}

// load goes in the direction that records move, so none is missed while a gateway runs. It returns
// the blocks the other way round. Those of the shelf, which has all but the newest, are not read yet.
func (r *reader) load() (blocks []*block, _ error) {
	folders := []string{journal}
	if asStream := filepath.Join(streams, journal); exists(filepath.Join(r.dir, asStream)) {
		folders[0] = asStream
	} else if !exists(filepath.Join(r.dir, journal, "msgs")) {
		r.JournalDamaged, r.Flaws = true, append(r.Flaws, archive.Flaw{File: journal, Problem: "it is missing"})
	}
	for i := 0; i < len(folders); i++ {
		listed, err := r.list(folders[i])
		if err != nil {
			return nil, err
		}
		blocks = append(listed, blocks...)
		if i == 0 {
			entries, err := os.ReadDir(filepath.Join(r.dir, streams))
			if err != nil && !errors.Is(err, fs.ErrNotExist) {
				return nil, err
			}
			for _, entry := range entries {
				if strings.HasPrefix(entry.Name(), "lane-") {
					folders = append(folders, filepath.Join(streams, entry.Name()))
				}
			}
			folders = append(folders, filepath.Join(streams, "archive"), "shelf")
		}
	}
	return blocks, nil
}

func (r *reader) list(folder string) (blocks []*block, _ error) {
	entries, err := os.ReadDir(filepath.Join(r.dir, folder, "msgs"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for _, entry := range entries {
		if digits, ok := strings.CutSuffix(entry.Name(), ".blk"); ok {
			if number, err := strconv.Atoi(digits); err == nil {
				blocks = append(blocks, &block{stream: filepath.Base(folder), folder: folder, number: number})
			}
		}
	}
	slices.SortFunc(blocks, func(a, b *block) int { return a.number - b.number })
	for i, b := range slices.Backward(blocks) {
		if folder == "shelf" {
			b.stream = "archive"
		} else if b.data, err = os.ReadFile(filepath.Join(r.dir, b.path())); errors.Is(err, fs.ErrNotExist) {
			b.data = []byte{} // Its records have moved on.
		} else if b.isLast = i == len(blocks)-1; err != nil {
			return nil, err
		}
	}
	return blocks, nil
}

func (r *reader) readBlock(b *block) (err error) {
	if b.data == nil {
		if b.data, err = os.ReadFile(filepath.Join(r.dir, b.path())); err != nil {
			return err
		}
	}
	f := newFramer(b.stream, b.number)
	for offset := 0; offset < len(b.data); {
		payload, length := f.frameAt(b.data[offset:])
		if length == 0 {
			next := f.nextFrame(b.data, offset)
			r.noteBad(f, b, offset, next)
			offset = next
			continue
		}
		sequence := le.Uint64(b.data[offset+4:])
		if offset += length; sequence&markerBits != 0 {
			continue
		}
		if b.stream == journal {
			if r.lastJournal > 0 && sequence > r.lastJournal+1 || string(payload) == lostData {
				r.JournalDamaged, r.Flaws = true, append(r.Flaws, archive.Flaw{File: b.path(), Problem: "a frame is missing"})
			}
			r.lastJournal = sequence
		}
		if err := r.takeAll(payload); err != nil {
			return err
		}
	}
	return nil
}

// takeAll passes over what stands in the place of a damaged message. Its lane has a hole there.
func (r *reader) takeAll(payload []byte) error {
	var run []events.Record
	for record, err := range events.ParseRecords(payload) {
		if err != nil {
			break
		}
		if len(run) > 0 && record.Lane != run[0].Lane {
			if err := r.take(run); err != nil {
				return err
			}
			run = nil
		}
		run = append(run, record)
	}
	if run == nil {
		return nil
	}
	return r.take(run)
}

func (r *reader) noteBad(f framer, b *block, offset, next int) {
	bad, atEnd := b.data[offset:next], next == len(b.data)
	switch {
	case atEnd && b.stream == journal && isZero(bad): // room that was written ahead
	case atEnd && b.isLast && f.isTorn(bad, offset):
		r.Flaws = append(r.Flaws, archive.Flaw{File: b.path(), Problem: "its last write is incomplete", Interrupted: true})
	case b.stream != journal && exists(filepath.Join(r.dir, b.folder, "suspect")): // the gateway knows, and has stopped the lane
	default:
		r.JournalDamaged = r.JournalDamaged || b.stream == journal
		r.Flaws = append(r.Flaws, archive.Flaw{File: b.path(), Problem: fmt.Sprintf("%d bytes at offset %d are damaged", len(bad), offset)})
	}
}
