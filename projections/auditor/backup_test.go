package auditor_test

import (
	"os"
	"testing"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/api"
)

func TestARestoredGatewayIsPausedAndDoubtsItsOpenTickets(t *testing.T) {
	s := newSite(t)
	done, open := s.send("prod"), s.ask("prod")
	says(t, s.inturn(0, "backup", "backup"), "2 tickets in 1 lane")
	s.inturn(0, "approve", "--yes", open)
	must(s.target.Await(t.Context(), 2))
	says(t, s.inturn(1, "restore", "backup"), "not empty")
	s.stop()

	s.check(os.RemoveAll(s.DataDir()))
	says(t, s.inturn(0, "restore", "backup"), "start paused")
	s.start()
	same(t, "paused", must(s.reviewer().Status(t.Context())).Paused, true)
	same(t, "states", []api.State{s.state(done), s.state(open)}, []api.State{lanes.Succeeded, lanes.Unknown})

	s.inturn(0, "resolve", open, "--applied", "--reason", "the target has it")
	s.inturn(0, "resume")
	s.check(s.Restart(t.Context()))
	same(t, "next ticket", s.send("prod"), "prod:2000001")
	same(t, "tickets at the target", s.target.Tickets("prod"), []uint64{1, 2, 2_000_001})
	s.stop()
	verdict := s.verify(0, "data", "--key", "inturn.key")
	same(t, "log", verdict.Log, s.verify(0, "backup").Log)
	same(t, "restores", len(verdict.Restores), 1)
	same(t, "recoveries", recoveredLanes(verdict), []string{"prod"})
}

func TestRestoreWritesNothingItCannotVouchFor(t *testing.T) {
	s := newSite(t)
	s.send("prod")
	s.inturn(0, "backup", "backup")
	s.stop()
	s.check(os.RemoveAll(s.DataDir()))

	backup := s.read("backup")
	s.write("cut", backup[:len(backup)-100])
	says(t, s.inturn(1, "restore", "cut"), "cut short")
	s.write("inturn.key", string(events.NewKeys().Encode()))
	says(t, s.inturn(1, "restore", "backup"), "another log's key")
	s.check(os.Remove(s.Path("inturn.key")))
	says(t, s.inturn(1, "restore", "backup"), "put the gateway's key file back")
	if _, err := os.Stat(s.DataDir()); !os.IsNotExist(err) {
		t.Errorf("the data folder: got %v, want none", err)
	}
}

func TestNoVerbOverwritesTheKeyFile(t *testing.T) {
	s := newSite(t)
	key := s.read("inturn.key")
	says(t, s.inturn(1, "backup", "inturn.key"), "only another backup")
	says(t, s.inturn(1, "audit", "key", "--out", "inturn.key"), "file exists")
	says(t, s.inturn(1, "audit", "export", "--out", "inturn.key"), "holds a key")
	same(t, "the key file is unchanged", s.read("inturn.key") == key, true)
}

func TestRotationKeepsOldRecordsReadable(t *testing.T) {
	s := newSite(t)
	before := s.ask("prod")
	s.write("old.key", s.inturn(0, "audit", "key"))
	s.write("kept.json", s.inturn(0, "audit", "checkpoint", "--json"))
	says(t, s.inturn(1, "key", "rotate", "--key", "old.key"), "not a reading key")

	// The file stays where a link puts it, and as readable as it was.
	s.check(os.Rename(s.Path("inturn.key"), s.Path("linked.key")))
	s.check(os.Symlink("linked.key", s.Path("inturn.key")))
	s.check(os.Chmod(s.Path("linked.key"), 0o400))
	says(t, s.inturn(0, "key", "rotate", "--json"), `"key_id":2`)
	same(t, "mode", must(os.Stat(s.Path("linked.key"))).Mode(), 0o400)
	same(t, "link", must(os.Readlink(s.Path("inturn.key"))), "linked.key")

	s.check(s.Restart(t.Context()))
	s.inturn(0, "approve", "--yes", before)
	s.send("prod")
	s.stop()
	s.write("new.key", s.inturn(0, "audit", "key"))
	same(t, "unproven", topics(s.verify(0, "data", "--key", "new.key", "--checkpoint", "kept.json").Unproven), nil)
	says(t, s.inturn(2, "audit", "verify", "data", "--key", "old.key"), "older than a rotation")
}
