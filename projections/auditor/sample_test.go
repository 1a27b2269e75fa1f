package auditor_test

import (
	"archive/zip"
	"os"
	"strings"
	"testing"

	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/api"
)

// testdata/v1 is a log of format version 1, written by a real gateway across a key rotation and a
// recovery. Never make it anew: a build that cannot open it cannot open its users' logs.
func TestTheStoredSampleOpens(t *testing.T) {
	s := newSite(t)
	s.stop()
	s.putFolder(os.DirFS("testdata/v1"), "v1")
	folder := must(zip.OpenReader(s.Path("v1/data.zip")))
	defer folder.Close()
	s.putFolder(folder, "data")
	s.write("inturn.key", s.read("v1/test.key"))

	var activity []api.Event
	for line := range strings.Lines(s.read("v1/activity.jsonl")) {
		activity = append(activity, parse[api.Event](line))
	}
	for _, path := range []string{"data", "v1/log.export"} {
		verdict := s.verify(0, path, "--key", "inturn.key", "--checkpoint", "v1/checkpoint.json")
		same(t, "tickets in "+path, verdict.Tickets, 11)
		same(t, "unproven in "+path, topics(verdict.Unproven), []string{"recovery"})
		same(t, "activity in "+path, s.replay(path, "--key", "inturn.key").Events, activity)
	}
	s.inturn(0, "restore", "v1/log.export", "--data", "restored")

	s.start()
	states := []api.State{s.state("prod:1"), s.state("prod:2"), s.state("lost:1")}
	same(t, "states", states, []api.State{lanes.Succeeded, lanes.Rejected, lanes.Unknown})
	same(t, "secret", must(s.reviewer().Secrets(t.Context())).Secrets[0].Name, "docs")
	same(t, "next ticket", s.send("mended"), "mended:4")
	s.stop()
	s.verify(0, "data", "--key", "inturn.key", "--checkpoint", "v1/checkpoint.json")
}
