package store

import (
	"errors"
	"fmt"
	"sort"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/inturn-gateway/inturn/events"
)

// maxLaneName keeps a stream's name, which is a folder's, under 255 bytes.
const maxLaneName = 200

// lane is what the store remembers of a lane. All of it can be loaded again once the tail is empty.
type lane struct {
	name      string
	users     atomic.Int32
	loading   sync.Mutex
	appending sync.Mutex

	// Under Store.mu.
	contents
	head    events.Head
	inDoubt bool
}

// contents says where a lane's records are. A copy stays valid while the lane grows.
type contents struct {
	shelved, archived, own part
	tail                   []entry // in the journal only
}

// parts returns the stored parts, oldest first.
func (c *contents) parts() []*part { return []*part{&c.shelved, &c.archived, &c.own} }

// archivedThrough returns the last position that is on the shelf or in the archive.
func (c *contents) archivedThrough() uint64 { return max(c.shelved.last.last, c.archived.last.last) }

// entry is a record that is ready to be packed into a message.
type entry struct {
	position uint64
	id       events.ID
	raw      []byte
}

// entriesFrom returns the entries at or after a position.
func entriesFrom(entries []entry, position uint64) []entry {
	return entries[sort.Search(len(entries), func(i int) bool { return entries[i].position >= position }):]
}

// isLaneName reports whether a name is safe as part of a subject and of a folder's name.
func isLaneName(name string) bool {
	return name != "" && len(name) <= maxLaneName && strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789-_") == ""
}

// acquire returns a lane, loaded. It stays in memory until it is released.
func (s *Store) acquire(name string) (*lane, error) {
	s.mu.Lock()
	if s.closed {
		s.mu.Unlock()
		return nil, ErrClosed
	}
	if s.lanes[name] == nil && !isLaneName(name) {
		s.mu.Unlock()
		return nil, fmt.Errorf("%.200q is not the name of a lane", name)
	}
	l := s.laneLocked(name)
	l.users.Add(1)
	loaded := s.isLoadedLocked(l)
	s.mu.Unlock()
	if loaded {
		return l, nil
	}
	if err := s.load(l); err != nil {
		l.release()
		if errors.Is(err, errReplaced) {
			return s.acquire(name)
		}
		return nil, err
	}
	return l, nil
}

func (l *lane) release() { l.users.Add(-1) }

// isLoadedLocked turns false for every lane when the engine restarts or blocks are shelved.
func (s *Store) isLoadedLocked(l *lane) bool { return l.archived.stream == s.archive }

func (s *Store) mayForgetLocked(l *lane) bool {
	return l.users.Load() == 0 && s.backlog.lanes[l.name] == nil
}

func (s *Store) laneLocked(name string) *lane {
	if l := s.lanes[name]; l != nil {
		return l
	}
	for other, l := range s.lanes { // The order is random, and so is the choice.
		if len(s.lanes) < s.options.cachedLanes+len(s.backlog.lanes) {
			break
		}
		if s.mayForgetLocked(l) {
			delete(s.lanes, other)
		}
	}
	l := &lane{name: name}
	s.lanes[name] = l
	return l
}

// load finds the ends of a lane's stored parts.
func (s *Store) load(l *lane) error {
	l.loading.Lock()
	defer l.loading.Unlock()
	s.mu.Lock()
	shelved, archive, own, loaded := s.shelved, s.archive, s.streams[l.name], s.isLoadedLocked(l)
	s.mu.Unlock()
	if loaded {
		return nil
	}

	s.noteRead()
	lastPage, err := s.shelf.lastPage(l.name)
	if err != nil {
		return err
	}
	c := contents{
		shelved:  part{stream: shelved, lane: l.name, page: lastPage},
		archived: partOf(archive, l.name),
		own:      partOf(own, l.name),
	}
	head := events.Head{Lane: l.name}
	for _, p := range c.parts() {
		end, err := s.findEnd(p)
		if err != nil {
			return err
		}
		if end.Position >= head.Position {
			head.Position, head.ID, head.Hash = end.Position, end.ID, end.Hash
		}
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	l.shelved, l.archived, l.own = c.shelved, c.archived, c.own
	s.shortenLocked(l, head.Position)
	if len(l.tail) == 0 {
		l.head = head
	}
	return nil
}

// extendLocked adds a record that is in the journal to its lane's tail.
func (s *Store) extendLocked(l *lane, r *events.Record) {
	l.tail = append(l.tail, entry{r.Position, r.ID, r.Raw})
	l.head = r.Head()
	wasEmpty, wasDue := len(s.backlog.lanes) == 0, s.backlog.isDue()
	s.backlog.lanes[l.name] = l
	s.backlog.bytes += len(r.Raw)
	if wasEmpty || !wasDue && s.backlog.isDue() {
		s.wakeUpkeep()
	}
}

// shortenLocked drops the records up to a position from a lane's tail, as they are stored elsewhere.
func (s *Store) shortenLocked(l *lane, through uint64) {
	rest := entriesFrom(l.tail, through+1)
	for _, e := range l.tail[:len(l.tail)-len(rest)] {
		s.backlog.bytes -= len(e.raw)
	}
	if l.tail = rest; len(rest) < 1024 {
		l.tail = append([]entry(nil), rest...) // The old array keeps the dropped records alive.
	}
	if len(rest) == 0 && !l.inDoubt {
		delete(s.backlog.lanes, l.name)
	}
}
