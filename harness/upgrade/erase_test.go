package upgrade

import (
	"bytes"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/inturn-gateway/inturn/harness/rig/rigtest"
	"github.com/inturn-gateway/inturn/projections/auditor"
)

// sealedRequest returns the end of the sealed body of a lane's first record, as the release stored it.
func (n *node) sealedRequest(lane string) []byte {
	export := must(auditor.Open(n.Context(), n.path("export")))
	defer export.Close()
	for record, err := range export.Records.Read(n.Context(), lane, 1) {
		body := must(record, err).Raw[:len(record.Raw)-len(record.Hash)]
		return bytes.Clone(body[len(body)-24:])
	}
	return nil
}

func (n *node) holds(text []byte) (found bool) {
	_ = filepath.WalkDir(n.path(n.data), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() { // files come and go meanwhile
			content, _ := os.ReadFile(path)
			found = found || bytes.Contains(content, text)
		}
		return nil
	})
	return found
}

func TestARecordOfTheFirstReleaseIsErasedOnThreeNodes(t *testing.T) {
	t.Parallel()
	nodes, binary := unzip(t, "cluster", clusterFolders...), rigtest.Binary(t)
	first, away, request := nodes[0], nodes[2], nodes[0].sealedRequest("done")
	start(binary, nodes...)
	away.await("its copy of the request", func() bool { return away.holds(request) })
	away.stop()
	first.await("the erasure", func() bool {
		status, _ := first.try(reviewer, "POST /v1/tickets/done:1/erase", `{"reason":"asked to"}`)
		return status == http.StatusOK
	})
	start(binary, away)
	for _, n := range nodes {
		n.await("the request to leave "+n.data, func() bool { return !n.holds(request) })
	}
	first.want("a repeated key", first.submit(agent, "allow", "done", "first", "A").Ref, "done:1")
	for _, n := range nodes {
		n.stop()
	}
	for _, n := range nodes {
		if said := n.run(binary, "audit", "verify", n.data, "--key", "inturn.key"); !strings.Contains(said, "erased: done:1, by reviewer") {
			t.Errorf("the verdict on %s is:\n%s", n.data, said)
		}
	}
}
