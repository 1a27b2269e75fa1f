package upgrade

import (
	"archive/zip"
	"bytes"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/harness/rig/rigtest"
	"github.com/inturn-gateway/inturn/projections/auditor"
)

func unzip(t *testing.T, name string, folders ...string) []*node {
	nodes := newNodes(t, folders...)
	zipped := must(zip.OpenReader(filepath.Join("testdata", name+".zip")))
	defer zipped.Close()
	check(t, os.CopyFS(nodes[0].dir, zipped))
	check(t, os.Chmod(nodes[0].path("inturn.key"), 0o600))
	return nodes
}

func (n *node) want(what, got, want string) {
	n.Helper()
	if got != want {
		n.Errorf("%s: got %q, want %q", what, got, want)
	}
}

// wantAllAsItWas uses the tickets, keys, tokens, grant and vault that populate left.
func (n *node) wantAllAsItWas() {
	for ref, state := range states {
		n.want(ref, n.call(reviewer, "GET /v1/tickets/"+ref, "").State, state)
	}
	n.want("a repeated key", n.submit(agent, "allow", "done", "first", "A").Ref, "done:1")
	n.want("an open ticket's key", n.submit(agent, "ask", "open", "waiting", "C").Ref, "open:1")
	n.want("a call with the token made at run time", n.submit(string(must(os.ReadFile(n.path("late.token")))), "allow", "new", "", "").State, "succeeded")
	n.want("a call under the grant", n.settled(n.submit(agent, "grant", "granted", "", "").Ref), "succeeded")
	n.call(reviewer, "POST /v1/tickets/open:1/approve", "")
	n.want("the ticket that waited", n.settled("open:2"), "succeeded")
}

// wantEveryRecord holds the folder to the export that the release made of it.
func (n *node) wantEveryRecord() {
	ctx := n.Context()
	export, folder := must(auditor.Open(ctx, n.path("export"))), must(auditor.Open(ctx, n.path(n.data)))
	defer export.Close()
	defer folder.Close()
	bytesOf := func(log events.Log, lane string) (all []byte) {
		for record, err := range log.Read(ctx, lane, 0) {
			if err == nil { // A recovered lane has a hole in both.
				all = append(all, record.Raw...)
			}
		}
		return all
	}
	lanes := must(export.Records.Lanes(ctx, events.ID{}))
	for _, lane := range lanes {
		if !bytes.HasPrefix(bytesOf(folder.Records, lane), bytesOf(export.Records, lane)) {
			n.Errorf("lane %s in %s does not begin with the records of the export", lane, n.data)
		}
	}
	if len(lanes) < 6 {
		n.Errorf("the export has only the lanes %q", lanes)
	}
	n.run(rigtest.Binary(n), "audit", "verify", n.data, "--key", "inturn.key")
}

func (n *node) wantOldFilesGone() {
	for _, name := range []string{"journal", "shelf", "index.db", "damaged/format-1", "archive.upgraded", "restored"} {
		if _, err := os.Stat(n.path(n.data, name)); err == nil {
			n.Errorf("%s is in %s after the upgrade", name, n.data)
		}
	}
}

func TestAFolderOfTheFirstReleaseOpensWhole(t *testing.T) {
	for name := range stories {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			n, binary := unzip(t, name, "data")[0], rigtest.Binary(t)
			n.wantEveryRecord()
			start(binary, n)
			n.wantAllAsItWas()
			n.stop()
			n.wantEveryRecord()
			n.wantOldFilesGone()

			// That release wants the file log-id to be an id and nothing else.
			if text := must(os.ReadFile(n.path("data/log-id"))); len(bytes.TrimSpace(text)) == 26 {
				t.Errorf("the first release would open a folder whose log-id is %q", text)
			}
			if released != "" {
				said, err := n.command(released, "serve", "--config", "data.yaml").CombinedOutput()
				if err == nil || !strings.Contains(string(said), "log-id") {
					t.Errorf("the first release says %v, %s", err, said)
				}
				n.wantEveryRecord()
			}
		})
	}
}

func TestAFolderOfFormat2OpensWhole(t *testing.T) {
	t.Parallel()
	n := unzip(t, "format2", "data")[0]
	start(rigtest.Binary(t), n)
	n.wantAllAsItWas()
	n.stop()
	n.wantEveryRecord()
}

func TestABackupOfEachFormatIsRestored(t *testing.T) {
	for _, name := range []string{"clean", "format2"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			unzip(t, name, "fresh")[0].wantBackupRestored()
		})
	}
}

func (n *node) wantBackupRestored() {
	binary := rigtest.Binary(n)
	n.run(binary, "audit", "verify", "export", "--key", "inturn.key")
	n.run(binary, "restore", "backup", "--config", "fresh.yaml")
	start(binary, n)
	n.want("a closed ticket", n.call(reviewer, "GET /v1/tickets/done:2", "").State, "succeeded")
	n.want("a ticket that was open", n.call(reviewer, "GET /v1/tickets/open:2", "").State, "unknown")
	n.want("a repeated key", n.submit(agent, "allow", "done", "first", "A").Ref, "done:1")
}

// The kills fall anywhere from the first sign of the upgrade until a while after it.
func TestAnUpgradeSurvivesKills(t *testing.T) {
	t.Parallel()
	random, binary := rand.New(rand.NewPCG(1, 2)), rigtest.Binary(t)
	for _, sign := range []string{"archive.upgraded", "archive.upgraded", "state", "state", "archive"} {
		n := unzip(t, "shelf", "data")[0]
		for range 2 {
			n.launch(binary)
			for seen := false; !seen && !n.serve.Ended(); time.Sleep(100 * time.Microsecond) {
				_, errSign := os.Stat(n.path("data", sign))
				_, errDone := os.Stat(n.path("data/archive"))
				seen = errSign == nil || errDone == nil
			}
			time.Sleep(time.Duration(random.IntN(8000)) * time.Microsecond)
			n.serve.Kill()
		}
		n.wantEveryRecord()
		start(binary, n)
		n.wantAllAsItWas()
		n.stop()
		n.wantOldFilesGone()
	}
}

func TestADamagedFolderIsUpgradedAndKept(t *testing.T) {
	flip := func(n *node, pattern string, fromEnd int) {
		path := must(fs.Glob(os.DirFS(n.dir), pattern))[0]
		data := must(os.ReadFile(n.path(path)))
		data[len(data)-fromEnd] ^= 1
		check(n.T, os.WriteFile(n.path(path), data, 0o600))
	}
	t.Run("a lane", func(t *testing.T) {
		t.Parallel()
		n := unzip(t, "clean", "data")[0]
		flip(n, "data/jetstream/*/streams/lane-done/msgs/1.blk", 60)
		start(rigtest.Binary(t), n)
		if status, said := n.try(agent, "POST /v1/tickets", `{"action":"allow","params":{"lane":"done"}}`); !strings.Contains(string(said), "recover") {
			t.Errorf("the damaged lane answers %d %s", status, said)
		}
		n.want("another lane's ticket", n.call(reviewer, "GET /v1/tickets/open:1", "").State, "pending")
		must(os.Stat(n.path("data/damaged/format-1/jetstream")))
	})
	t.Run("the journal", func(t *testing.T) {
		t.Parallel()
		n := unzip(t, "killed", "data")[0]
		flip(n, "data/journal/msgs/*.blk", 60)
		start(rigtest.Binary(t), n)
		n.want("a ticket that was open", n.call(reviewer, "GET /v1/tickets/open:2", "").State, "unknown")
	})
}

func TestAClusterOfTheFirstReleaseIsUpgraded(t *testing.T) {
	t.Parallel()
	nodes := unzip(t, "cluster", clusterFolders...)
	start(rigtest.Binary(t), nodes...)
	nodes[0].wantAllAsItWas()
	for _, n := range nodes {
		n.stop()
	}
	for _, n := range nodes {
		n.wantEveryRecord()
		n.wantOldFilesGone()
	}
}
