package upgrade

import (
	"archive/zip"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/inturn-gateway/inturn/harness/rig/rigtest"
)

var (
	makeFolders = flag.Bool("make", false, "write testdata anew with INTURN_RELEASED_BIN")
	shelfMiB    = flag.Int("shelf", 0, "with -make, write so many MiB; from 30 on the release makes a shelf by itself")
	keep        = flag.String("keep", "", "write a folder of this build to testdata, under this name")
	released    = os.Getenv("INTURN_RELEASED_BIN")
)

// states are the tickets that every folder has.
var states = map[string]string{
	"done:1": "succeeded", "done:2": "succeeded", "open:1": "pending", "open:2": "approved",
	"refused:1": "rejected", "lost:1": "unknown", "granted:1": "succeeded",
}

func (n *node) populate() {
	n.call(reviewer, "PUT /v1/secrets/docs", `{"value":"`+secret+`"}`)
	late := n.call(reviewer, "POST /v1/tokens", `{"name":"late","role":"agent"}`).Token
	check(n.T, os.WriteFile(n.path("late.token"), []byte(late), 0o600))
	n.submit(agent, "allow", "done", "first", "A")
	n.submit(late, "allow", "done", "", "B")
	n.submit(agent, "ask", "open", "waiting", "C")
	n.call(reviewer, "POST /v1/tickets/"+n.submit(agent, "ask", "open", "", "D").Ref+"/approve", "")
	n.call(reviewer, "POST /v1/tickets/"+n.submit(agent, "ask", "refused", "", "E").Ref+"/reject", "")
	n.submit(agent, "allow", "lost", "", "F")
	n.run(n.binary, "approve", "--yes", n.submit(agent, "grant", "granted", "", "G").Ref)
	n.settled("granted:1")
	n.run(n.binary, "backup", "backup")
}

// stories say what happens to a populated gateway.
var stories = map[string]func(n *node){
	"clean": (*node).stop,
	"killed": func(n *node) { // Some records are in streams, and the later ones only in the journal.
		n.stop()
		start(released, n)
		n.submit(agent, "allow", "done", "", "H")
		n.submit(agent, "allow", "journal-only", "", "I")
		n.serve.Kill()
	},
	"shelf": func(n *node) {
		for i := range 70 { // Beyond 64 new lanes at once, they go to the archive.
			n.submit(agent, "allow", fmt.Sprint("many-", i), "", "")
		}
		for i := range *shelfMiB {
			n.submit(agent, "allow", fmt.Sprint("many-", i%3), "", strings.Repeat("x", 1<<20))
		}
		if n.stop(); *shelfMiB == 0 { // A shelf takes 16 MiB, so the one block is moved as the release would.
			archive := n.path("data/jetstream/$G/streams/archive")
			check(n.T, os.MkdirAll(n.path("data/shelf/msgs"), 0o700))
			check(n.T, os.Rename(filepath.Join(archive, "msgs/1.blk"), n.path("data/shelf/msgs/1.blk")))
			check(n.T, os.RemoveAll(archive))
		}
		start(released, n)
		for i := range 10 {
			n.submit(agent, "allow", fmt.Sprint("many-", 69-i), "", "")
		}
		n.stop()
		must(os.Stat(n.path("data/shelf/catalog.db")))
	},
	"recovered": func(n *node) {
		n.submit(agent, "allow", "mended", "", "H")
		n.stop()
		start(released, n)
		n.submit(agent, "allow", "mended", "", "I")
		n.stop()
		block := n.path("data/jetstream/$G/streams/lane-mended/msgs/1.blk")
		data := must(os.ReadFile(block))
		data[len(data)-60] ^= 1
		check(n.T, os.WriteFile(block, data, 0o600))
		start(released, n)
		n.run(released, "recover", "mended", "--reason", "checked the target")
		n.submit(agent, "allow", "mended", "", "J")
		n.stop()
	},
}

var clusterFolders = []string{"n1", "n2", "n3"}

func TestMake(t *testing.T) {
	if !*makeFolders {
		t.Skip("see the package's comment")
	}
	for name, story := range stories {
		n := newNodes(t, "data")[0]
		start(released, n)
		n.populate()
		story(n)
		n.save(name)
	}

	// One standby misses the last calls, and the others are stopped in no special order.
	nodes := newNodes(t, clusterFolders...)
	nodes[0].launch(released)
	nodes[0].await("it has made the key", func() bool { _, err := os.Stat(nodes[0].path("inturn.key")); return err == nil })
	start(released, nodes[1:]...)
	if strings.Contains(nodes[0].serve.Stderr(), "this node is active") {
		nodes[0], nodes[1] = nodes[1], nodes[0]
	}
	nodes[0].await("it stands by", func() bool { return strings.Contains(nodes[0].serve.Stderr(), "filled the log") })
	nodes[0].stop()
	nodes[2].await("it serves", func() bool { status, _ := nodes[2].try(agent, "GET /healthz", ""); return status == 200 })
	nodes[2].populate()
	nodes[1].stop()
	nodes[2].stop()
	longest := nodes[1]
	if strings.Contains(nodes[2].serve.Stderr(), "this node is active") {
		longest = nodes[2]
	}
	longest.save("cluster")
}

func TestKeep(t *testing.T) {
	if *keep == "" {
		t.Skip("see the package's comment")
	}
	n := newNodes(t, "data")[0]
	start(rigtest.Binary(t), n)
	n.populate()
	n.submit(agent, "allow", "erased", "", "H")
	n.run(n.binary, "audit", "export", "--out", "export")
	request := n.sealedRequest("erased")
	check(t, os.Remove(n.path("export")))
	n.run(n.binary, "erase", "erased:1", "--reason", "asked for")
	n.await("the erasure", func() bool { return !n.holds(request) })
	n.submit(agent, "allow", "done", "", "I")
	n.serve.Kill()
	n.save(*keep)
}

// save adds the binary's own export of the folder, and zips the site.
func (n *node) save(name string) {
	n.run(n.binary, "audit", "export", n.data, "--out", "export")
	for _, config := range must(filepath.Glob(n.path("*.yaml"))) {
		check(n.T, os.Remove(config))
	}
	for _, socket := range must(filepath.Glob(n.path("*/inturn.sock"))) {
		check(n.T, os.Remove(socket))
	}
	file := must(os.Create(filepath.Join("testdata", name+".zip")))
	zipped := zip.NewWriter(file)
	check(n.T, zipped.AddFS(os.DirFS(n.dir)))
	check(n.T, zipped.Close())
	check(n.T, file.Close())
}
