package audit

import (
	"bufio"
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json"

	"github.com/inturn-gateway/inturn/events"
)

// ErrNotExport reports a file that this build cannot read as an export.
var ErrNotExport = errors.New("it is not an inturn export")

// Source is a log to be audited.
type Source struct {
	Records events.Log
	Export
	// Torn lists writes that a crash cut short. They were never acknowledged, so they are no damage.
	Torn []string
}

// ReadExport goes through an export once and returns it as a log, which reads from file as it is
// asked. Of a damaged export it returns what can be read, and adds to its Flaws.
func ReadExport(ctx context.Context, file io.ReaderAt, size int64) (Source, error) {
	title, end, err := readEnds(file, size)
	if err != nil {
		return Source{}, err
	}
	ended := len(end) == endFrameBytes && bytes.HasPrefix(end, frameHead(endFrame, sha256.Size))
	if !ended && !bytes.HasPrefix(title, []byte(titlePrefix)) {
		return Source{}, ErrNotExport
	}
	s := scan{log: &exportLog{file: file, lanes: map[string]*section{}}}
	flaw := errors.New("the export has no end mark: it was cut short or added to")
	if ended {
		if flaw, err = checkSum(file, size, end[frameHeadBytes:]); err != nil {
			return Source{}, err
		}
		size -= endFrameBytes
	}
	if flaw == nil && string(title) != exportTitle {
		return Source{}, fmt.Errorf("%w of format version 1; use a newer inturn", ErrNotExport)
	}
	switch err := s.run(ctx, size); {
	case err != nil && !errors.Is(err, errFraming):
		return Source{}, err
	case err != nil && flaw == nil:
		flaw = fmt.Errorf("the export is malformed: %w", err)
	}
	e := Export{Log: s.header.Log, Note: []byte(s.header.Note), Signer: s.header.Signer, Lanes: s.header.Lanes, Flaws: s.header.Flaws}
	if flaw != nil {
		e.Flaws = append(e.Flaws, flaw.Error())
	}
	return Source{Records: s.log, Export: e}, nil
}

// readEnds returns the bytes where the title and the end frame belong. Either marks a file as an
// export, so that harm to the other is damage and not a reason to pass no verdict.
func readEnds(file io.ReaderAt, size int64) (title, end []byte, err error) {
	title, titleErr := io.ReadAll(io.NewSectionReader(file, 0, int64(len(exportTitle))))
	end, endErr := io.ReadAll(io.NewSectionReader(file, max(0, size-endFrameBytes), endFrameBytes))
	return title, end, errors.Join(titleErr, endErr)
}

func checkSum(file io.ReaderAt, size int64, want []byte) (flaw, err error) {
	sum := sha256.New()
	if _, err := io.Copy(sum, io.NewSectionReader(file, 0, size-sha256.Size)); err != nil {
		return nil, err
	}
	if !bytes.Equal(sum.Sum(nil), want) {
		return errors.New("the export's checksum does not match: the file was changed after it was written"), nil
	}
	return nil, nil
}

// scan finds where each lane's frames lie.
type scan struct {
	log    *exportLog
	header exportHeader
	lane   *section
}

func (s *scan) run(ctx context.Context, limit int64) error {
	var (
		kind    byte
		payload []byte
		err     error
	)
	const start = int64(len(exportTitle))
	frames := bufio.NewReaderSize(io.NewSectionReader(s.log.file, start, limit), 2*fullFrameBytes)
	for offset := start; offset != limit; offset += frameHeadBytes + int64(len(payload)) {
		if err := ctx.Err(); err != nil {
			return err
		}
		if kind, payload, err = readFrame(frames, limit-offset, payload); err == nil {
			err = s.take(offset, kind, payload)
		}
		if err != nil {
			return fmt.Errorf("at byte %d: %w", offset, err)
		}
	}
	return nil
}

func (s *scan) take(offset int64, kind byte, payload []byte) error {
	switch first := offset == int64(len(exportTitle)); {
	case first != (kind == aboutFrame):
		return errFraming
	case first:
		if json.Unmarshal(payload, &s.header, json.RejectUnknownMembers(true)) != nil {
			return errFraming
		}
	case kind == laneFrame && s.log.lanes[string(payload)] == nil:
		s.lane = &section{head: events.Head{Lane: string(payload)}}
		s.log.lanes[s.lane.head.Lane] = s.lane
	case s.lane != nil && (kind == recordsFrame || kind == damageFrame && len(payload) >= 8):
		s.lane.add(offset+frameHeadBytes, kind, payload)
	default:
		return errFraming
	}
	return nil
}
