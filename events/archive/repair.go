package archive

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/inturn-gateway/inturn/events/durable"
)

// DamagedFolder lies beside the archive's folder, and keeps the bytes that a repair took out.
const DamagedFolder = "damaged"

func (a *Archive) damagedPath() string { return filepath.Join(a.options.Dir, "..", DamagedFolder) }
func (a *Archive) rewritePath() string { return filepath.Join(a.options.Dir, "rewrite") }

func (a *Archive) recall(after uint64) []*Commit {
	if a.options.Recall == nil {
		return nil
	}
	return a.options.Recall(after)
}

// canRewind reports whether all of the last segment from its first damage on can be had again.
func (a *Archive) canRewind(c *contents) bool {
	if a.options.Follows {
		return true
	}
	commits := a.recall(c.soundSequence)
	return len(commits) > 0 && commits[len(commits)-1].Sequence >= c.sequence
}

// rewind cuts the last segment off where it stops being sound. That takes no room on the disk.
func (a *Archive) rewind(c *contents) error {
	path := a.path(c.number)
	a.options.Logger.Warn("the end of the archive is incomplete or damaged, and is taken from the commits stream again", "file", path, "offset", c.soundBytes)
	if flaws := flawsOf(c, true); a.options.Follows && len(flaws) > 0 && !flaws[0].Interrupted { // The other nodes may be gone.
		data, err := os.ReadFile(path)
		if err == nil {
			err = a.setAside(c.number, frame{offset: c.soundBytes, raw: data[c.soundBytes:]})
		}
		if err != nil {
			return err
		}
	}
	return os.Truncate(path, int64(c.soundBytes))
}

// repaired returns a segment without its damage. Each damaged commit is recalled whole, or else
// keeps its sound frames.
func (a *Archive) repaired(c *contents, data []byte, after uint64, isLast bool) ([]byte, error) {
	var (
		out, commit []byte
		bad, lost   []frame
	)
	end := func(sequence uint64) {
		var recalled []byte
		if out == nil && bad != nil {
			if out = encodeHeader(a.options.Log, Checkpoint{}, after); sequence == after && len(bad[len(bad)-1].raw) > 0 {
				bad = nil // Only the header is damaged, which holds no record.
			}
		}
		if bad != nil {
			recalled, after = a.recallUpTo(after, sequence)
		}
		if recalled != nil && after == sequence {
			commit = recalled
		} else {
			lost = append(lost, bad...)
		}
		out, commit, bad, after = append(out, commit...), nil, nil, sequence
	}
	for f := range frames(data) {
		if f.kind == damaged {
			bad = append(bad, f)
		} else if commit = append(commit, f.raw...); f.kind == commitFrame {
			end(be.Uint64(f.payload))
		}
	}
	if commit != nil || bad != nil || c.sequence > after {
		bad = append(bad, frame{offset: len(data)}) // for whatever was cut off
		commit, c.unsigned = (&Commit{Sequence: c.sequence}).AppendTo(commit), true
		end(c.sequence)
	}
	if lost == nil {
		a.options.Logger.Warn("repaired a damaged segment, and lost nothing", "file", a.path(c.number))
		return out, nil
	}
	return out, a.giveUp(c.number, lost, isLast && c.unsigned)
}

// recallUpTo returns the frames of the commits after one sequence and up to another that are still
// to be had, and the sequence that they reach.
func (a *Archive) recallUpTo(after, last uint64) (recalled []byte, reached uint64) {
	reached = after
	for _, c := range a.recall(after) {
		if c.Sequence <= last {
			recalled, reached = c.AppendTo(recalled), c.Sequence
		}
	}
	return recalled, reached
}

func (a *Archive) giveUp(number int, lost []frame, unsigned bool) error {
	a.options.Logger.Error("a segment is damaged, and there is no other copy; a lane that has lost records will stop",
		"file", a.path(number), "offset", lost[0].offset, "evidence", a.damagedPath())
	if a.options.OnLoss != nil {
		if err := a.options.OnLoss(unsigned); err != nil {
			return err
		}
	}
	for _, f := range lost {
		if err := a.setAside(number, f); err != nil {
			return err
		}
	}
	return nil
}

func (a *Archive) setAside(number int, f frame) error {
	if len(f.raw) == 0 {
		return nil
	}
	if err := os.MkdirAll(a.damagedPath(), 0o700); err != nil {
		return err
	}
	name := fmt.Sprintf("%08d.%d.%s", number, f.offset, time.Now().UTC().Format("20060102T150405.000Z"))
	return durable.WriteFile(filepath.Join(a.damagedPath(), name), f.raw)
}

// replace puts new bytes in the place of a segment's. The caller holds maintaining.
func (a *Archive) replace(number int, data []byte, after uint64) (*contents, error) {
	c, err := scan(number, data, after)
	if err != nil {
		return nil, err
	}
	if err := errors.Join(os.WriteFile(a.rewritePath(), data, 0o600), durable.Sync(a.rewritePath())); err != nil {
		return nil, errors.Join(err, os.RemoveAll(a.rewritePath()))
	}
	a.mu.Lock()
	if err = os.Rename(a.rewritePath(), a.path(number)); err == nil {
		a.install(c.segment)
	}
	a.mu.Unlock()
	return c, errors.Join(err, durable.Sync(a.options.Dir))
}

func (a *Archive) scanSegment(number int) (c *contents, data []byte, after uint64, err error) {
	if data, after, err = a.readSegment(number); err == nil {
		c, err = scan(number, data, after)
	}
	return c, data, after, err
}

// recheck reads a segment anew, and repairs it if need be. The caller holds maintaining.
func (a *Archive) recheck(number int) (*segment, error) {
	a.writing.Lock()
	a.mu.RLock()
	known, isLast, closed := a.segments[number], number == a.last().number, a.closed
	a.mu.RUnlock()
	if isLast {
		defer a.writing.Unlock()
	} else {
		a.writing.Unlock()
	}
	if closed {
		return nil, ErrClosed
	}
	c, data, after, err := a.scanSegment(number)
	isWhole := func() bool { return c.isSound() && c.size == known.size }
	if err == nil && !a.options.ReadOnly && !isWhole() {
		c, data, err = a.patch(known, c, data)
	}
	if err != nil {
		return nil, err
	}
	if a.options.ReadOnly || isWhole() {
		a.mu.Lock()
		defer a.mu.Unlock()
		a.install(c.segment)
		return c.segment, nil
	}
	if data, err = a.repaired(c, data, after, isLast); err != nil {
		return nil, err
	}
	if c, err = a.replace(number, data, after); isLast { // Whichever file has the name takes the appends.
		a.file.Close()
		var openErr error
		a.file, openErr = os.OpenFile(a.path(number), os.O_RDWR, 0)
		err = errors.Join(err, openErr)
	}
	if err != nil {
		return nil, err
	}
	return c.segment, nil
}
