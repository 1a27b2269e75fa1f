package audit_test

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/projections/audit"
)

func smallHistory() *history {
	h := newHistory()
	h.step(prod, 1, events.Accepted, events.Rejected)
	h.checkpoint()
	return h
}

// resummed returns an export with a checksum that fits, as someone who edits on purpose would.
func resummed(file []byte) []byte {
	content := file[:max(0, len(file)-sha256.Size)]
	sum := sha256.Sum256(content)
	return slices.Concat(content, sum[:])
}

func verifyFile(t *testing.T, file []byte) *audit.Verdict {
	t.Helper()
	return must(audit.Verify(t.Context(), readExport(t, file), audit.Options{}))
}

func TestEveryByteOfAnExportIsCovered(t *testing.T) {
	h := smallHistory()
	sound := h.export(t, h.about())
	same(t, "sound", verifyFile(t, sound).Sound, true)
	for i := range sound {
		flipped := slices.Clone(sound)
		flipped[i] ^= 1 << (i % 8)
		if verifyFile(t, flipped).Sound {
			t.Errorf("sound with a bit of byte %d flipped", i)
		}
		if i >= len("inturn export v") && verifyFile(t, sound[:i]).Sound {
			t.Errorf("sound when cut to %d bytes", i)
		}
	}
	same(t, "sound with a byte added", verifyFile(t, append(sound, '\n')).Sound, false)
}

func TestEveryBitOfARecordIsCoveredWithoutTheChecksum(t *testing.T) {
	h := smallHistory()
	sound, record := h.export(t, h.about()), h.stored[prod][1]
	start := bytes.Index(sound, record)
	for bit := range 8 * len(record) {
		flipped := slices.Clone(sound)
		flipped[start+bit/8] ^= 1 << (bit % 8)
		faults := verifyFile(t, resummed(flipped)).Faults
		if len(faults) != 1 || faults[0].Lane != prod || faults[0].Position != 2 {
			t.Errorf("bit %d: got %+v", bit, faults)
		}
	}
}

func TestAnExportStopsAtItsCheckpoint(t *testing.T) {
	h := soundHistory()
	about := h.about()
	about.Tail = false
	h.succeed(prod, 42, 42)
	h.succeed("new", 1, 1)
	h.checkpoint()
	verdict := verifyFile(t, h.export(t, about))
	same(t, "faults", verdict.Faults, nil)
	same(t, "lanes, events and tail", []uint64{uint64(verdict.Lanes), verdict.Events, verdict.Tail}, []uint64{2, 171, 0})
}

func TestAnExportOfSomeLanesSaysSo(t *testing.T) {
	h := soundHistory()
	about := h.about()
	about.Lanes = []string{"docs"}
	file := h.export(t, about)
	verdict := verifyFile(t, file)
	same(t, "events", verdict.Events, 7)
	same(t, "last claim", verdict.Unproven[len(verdict.Unproven)-1], audit.Claim{Topic: "lanes", Detail: "this export leaves out 1 of the log's lanes"})

	h.stored["docs"] = h.stored["docs"][:3]
	same(t, "sound with the lane cut", verifyFile(t, h.export(t, about)).Sound, false)
}

func TestAnUnknownLaneIsRefusedBeforeAnyByte(t *testing.T) {
	h := smallHistory()
	for lane, status := range map[string]int{"nowhere": http.StatusNotFound, "Not.A>Lane": http.StatusBadRequest} {
		var file bytes.Buffer
		err := audit.WriteExport(t.Context(), &file, h.stored, audit.Export{Lanes: []string{prod, lane}})
		same(t, "status and bytes", []int{api.AsProblem(err).Status, file.Len()}, []int{status, 0})
	}
}

func TestOtherFilesAreNotExports(t *testing.T) {
	h := smallHistory()
	later := resummed(bytes.Replace(h.export(t, h.about()), []byte("export v1"), []byte("export v2"), 1))
	for _, file := range [][]byte{nil, []byte("{}\n"), bytes.Repeat([]byte("text "), 100), later} {
		if _, err := audit.ReadExport(t.Context(), bytes.NewReader(file), int64(len(file))); !errors.Is(err, audit.ErrNotExport) {
			t.Errorf("%.20q: got %v", file, err)
		}
	}
}

func TestAnExportReadsLikeTheLogItCameFrom(t *testing.T) {
	h := newHistory()
	h.succeed(prod, 1, 100) // several frames
	h.stored[prod][199] = []byte("not a record")
	exported := readExport(t, h.export(t, h.about())).Records
	same(t, "head", must(exported.Head(t.Context(), prod)), h.heads[prod])

	firstThree := func(log events.Log, from uint64) (read []string) {
		for record, err := range log.Read(t.Context(), prod, from) {
			if read = append(read, fmt.Sprint(record.Position, err)); len(read) == 3 {
				break
			}
		}
		return read
	}
	for from := range uint64(403) {
		same(t, fmt.Sprint("from ", from), firstThree(exported, from), firstThree(h.stored, from))
	}
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, errors.New("no space left") }

func TestAFailedWriteIsReported(t *testing.T) {
	h := smallHistory()
	if err := audit.WriteExport(t.Context(), fullDisk{}, h.stored, h.about()); err == nil || !strings.Contains(err.Error(), "no space") {
		t.Errorf("got %v", err)
	}
}

func FuzzReadExport(f *testing.F) {
	h := smallHistory()
	var sound bytes.Buffer
	if err := audit.WriteExport(f.Context(), &sound, h.stored, h.about()); err != nil {
		f.Fatal(err)
	}
	f.Add(sound.Bytes())
	f.Add(bytes.Replace(sound.Bytes(), []byte("R\x00\x00"), []byte("D\x00\x00"), 1))
	f.Add(bytes.Replace(sound.Bytes(), []byte("L\x00\x00"), []byte("L\xff\xff"), 1))
	f.Fuzz(func(t *testing.T, file []byte) {
		file = resummed(file)
		source, err := audit.ReadExport(t.Context(), bytes.NewReader(file), int64(len(file)))
		if errors.Is(err, audit.ErrNotExport) {
			return
		}
		verdict := must(audit.Verify(t.Context(), must(source, err), audit.Options{}))
		if verdict.Sound && verdict.Lanes > 0 && verdict.Events-verdict.Tail != 4 {
			t.Errorf("a signature covers other events than were signed: %+v", verdict)
		}
	})
}
