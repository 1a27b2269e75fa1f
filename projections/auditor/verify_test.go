package auditor_test

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/events/store"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/api"
)

func listing(dir string) (files []string) {
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		content, _ := os.ReadFile(path) // a folder has none
		files = append(files, fmt.Sprint(path, must(must(entry, err).Info()).ModTime(), sha256.Sum256(content)))
		return nil
	})
	return must(files, err)
}

func TestVerifyNeedsNoKeyAndChangesNothing(t *testing.T) {
	s := newSite(t)
	s.send("prod")
	s.ask("docs")
	s.stop()
	s.check(os.Remove(s.Path("inturn.key")))
	before := listing(s.DataDir())
	says(t, s.inturn(0, "audit", "verify", "data"), "sound: ", "2 tickets in 2 lanes", "covers every event", "not proven:", "not pinned", "old copy")
	s.inturn(0, "audit", "replay", "data")
	same(t, "the data folder", listing(s.DataDir()), before)
	says(t, strings.Join(before, "\n"), "signer.pub")

	s.check(os.Remove(s.Path("data/checkpoint")))
	says(t, s.inturn(1, "audit", "verify", "data"), "damaged: ", "checkpoint is missing")
}

func TestVerifyAfterAKill(t *testing.T) {
	s := newSite(t)
	s.send("prod")
	s.Kill()
	same(t, "tickets", s.verify(0, "data").Tickets, 1)
	s.inturn(0, "audit", "export", "data", "--out", "export")
	same(t, "tickets in its export", s.verify(0, "export").Tickets, 1)
}

func TestWhatCannotBeCheckedIsNoVerdict(t *testing.T) {
	s := newSite(t)
	s.inturn(0, "audit", "export", "--out", "export")
	s.write("empty", "")
	s.write("refusal.json", `{"title":"Unauthorized","status":401}`)
	s.write("other.key", string(events.NewKeys().Encode()))
	for args, want := range map[string]string{
		"nowhere":                          "no such file",
		".":                                "holds no log",
		"empty":                            "not an inturn export",
		"inturn.yaml":                      "not an inturn export",
		"export --checkpoint refusal.json": "holds no checkpoint",
		"export --checkpoint empty":        "holds no checkpoint",
		"export --signer inturn+nonsense":  "neither a public key",
		"export --key other.key":           "another log's key",
		"export --key inturn.yaml":         "not an inturn key",
	} {
		says(t, s.inturn(2, strings.Fields("audit verify "+args)...), want)
	}
}

func TestACheckpointIsReadAsPeopleSaveIt(t *testing.T) {
	s := newSite(t)
	s.send("prod")
	note, saved := s.inturn(0, "audit", "checkpoint"), s.inturn(0, "audit", "checkpoint", "--json")
	s.inturn(0, "audit", "export", "--out", "export")
	signer := parse[api.Checkpoint](saved).Signer
	for _, content := range []string{
		note, note + "\n", strings.TrimSpace(note), "\ufeff" + strings.ReplaceAll(note, "\n", "\r\n"), fmt.Sprintf("%q\n", note),
		must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(note)),
	} {
		s.write("kept", content)
		same(t, content, topics(s.verify(0, "export", "--checkpoint", "kept", "--signer", signer).Unproven), []string{"bodies"})
	}
	s.write("kept", saved)
	same(t, "unproven with JSON and the key", topics(s.verify(0, "export", "--checkpoint", "kept", "--key", "inturn.key").Unproven), nil)
	s.verify(0, "export", "--signer", "data/signer.pub")
	says(t, s.inturn(1, "audit", "verify", "export", "--signer", events.NewKeys().Signer()), "the log's signer is")
}

// The forger has the key file, so chain and signature are right and only the rules can tell.
func TestASignedOvertakingIsExposed(t *testing.T) {
	s := newSite(t)
	s.ask("prod")
	s.inturn(0, "approve", "--yes", s.ask("prod"))
	s.stop()

	ctx, keys := t.Context(), must(events.ParseKeys([]byte(s.read("inturn.key"))))
	folder := must(store.Open(ctx, store.Options{Dir: s.DataDir()}))
	var ids events.IDSource
	ids.Pass(must(folder.Head(ctx, events.ControlLane)).ID)
	forge := func(e events.Header) events.Head {
		head := must(folder.Head(ctx, e.Lane))
		e.ID, e.Time, e.Position, e.Epoch = ids.Next(head.ID.Timestamp()), head.ID.Timestamp(), head.Position+1, 1<<20
		record := must(keys.Seal(&events.Event{Header: e}, head.Hash))
		s.check(folder.Append(ctx, e.Lane, head.Position, []events.Record{record}))
		return record.Head()
	}
	overtaking := forge(events.Header{Lane: "prod", Kind: events.Dispatched, Ticket: 2, Attempt: 1})
	control := forge(events.Header{Lane: events.ControlLane, Kind: events.Checkpointed, Public: events.AppendHeads(nil, overtaking)})
	s.check(folder.SaveCheckpoint(keys.Sign(events.Checkpoint{Log: folder.LogID(), Position: control.Position, Hash: control.Hash}), keys.Signer()))
	s.check(folder.Close())

	s.inturn(0, "audit", "export", "data", "--out", "export")
	for _, path := range []string{"data", "export"} {
		says(t, s.inturn(1, "audit", "verify", path), fmt.Sprintf(
			"lane prod, position %d: ticket 2 was dispatched while ticket 1 was pending (broken promise: %s)", overtaking.Position, lanes.NoOvertaking))
	}
}
