package server

import (
	"os"
	"path/filepath"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/events/mark"
	"github.com/inturn-gateway/inturn/events/store"
)

// prepareNodeMark runs before a node opens its folder, while it can still tell that the folder is
// empty or was last used by the first release. Its mark is compared only once it has caught up.
func (s *server) prepareNodeMark() error {
	c := s.started
	if !store.Exists(c.Data) {
		return mark.Prepare(c.MarkFile, true)
	}
	_, err := os.Stat(filepath.Join(c.Data, "index.db")) // only the first release has this file
	if err := mark.Inherit(c.MarkFile, events.ID{}, c.DefaultMarkFile("")); err != nil {
		return err
	}
	return mark.Prepare(c.MarkFile, err == nil)
}

// inheritNodeMark gives a single gateway the mark that it had as a node of a cluster.
func (s *server) inheritNodeMark(log events.ID) error {
	former, _ := filepath.Glob(s.started.DefaultMarkFile("*")) // a path that is no pattern has none
	return mark.Inherit(s.started.MarkFile, log, former...)
}
