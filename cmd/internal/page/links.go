package page

import (
	"crypto/rand"
	"crypto/sha256"
	"slices"
	"sync"
	"time"

	"github.com/inturn-gateway/inturn/lanes/gateway"
)

const (
	linkLife = 5 * time.Minute
	// linksPerReviewer bounds the unused links of one reviewer. A further one ends the oldest.
	linksPerReviewer = 64
)

// links are the one-time sign-in links that have not been used. They are kept in memory only, by hash.
type links struct {
	mu     sync.Mutex
	unused []link // oldest first
}

type link struct {
	hash  [sha256.Size]byte
	who   gateway.Caller
	until time.Time
}

// issue returns the code of a new link.
func (l *links) issue(who gateway.Caller) string {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.unused = slices.DeleteFunc(l.unused, link.expired)
	var owned []int
	for i, old := range l.unused {
		if old.who.Name == who.Name {
			owned = append(owned, i)
		}
	}
	if len(owned) == linksPerReviewer {
		l.unused = slices.Delete(l.unused, owned[0], owned[0]+1)
	}
	code := rand.Text()
	l.unused = append(l.unused, link{sha256.Sum256([]byte(code)), who, time.Now().Add(linkLife)})
	return code
}

// redeem uses up a link and returns whose it was.
func (l *links) redeem(code string) (_ gateway.Caller, valid bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	hash := sha256.Sum256([]byte(code))
	i := slices.IndexFunc(l.unused, func(candidate link) bool { return candidate.hash == hash && !candidate.expired() })
	if i < 0 {
		return gateway.Caller{}, false
	}
	who := l.unused[i].who
	l.unused = slices.Delete(l.unused, i, i+1)
	return who, true
}

func (l link) expired() bool { return !time.Now().Before(l.until) }
