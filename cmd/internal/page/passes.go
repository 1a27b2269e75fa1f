package page

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"slices"
	"sync"
	"time"
)

// passesPerReviewer bounds the links and the sign-ins of one reviewer. A further one ends the oldest.
const passesPerReviewer = 64

// passes maps random secrets to values for a limited time. They are kept in memory only, by hash.
type passes[T any] struct {
	life time.Duration

	mu      sync.Mutex
	byHash  map[[sha256.Size]byte]*pass[T]
	byOwner map[string][]*pass[T] // oldest first
}

type pass[T any] struct {
	value T
	hash  [sha256.Size]byte
	valid context.Context // done once the pass has run out or was ended
	end   context.CancelFunc
}

func newPasses[T any](life time.Duration) *passes[T] {
	return &passes[T]{life: life, byHash: map[[sha256.Size]byte]*pass[T]{}, byOwner: map[string][]*pass[T]{}}
}

// issue returns the secret of a new pass.
func (p *passes[T]) issue(owner string, value T) string {
	secret := rand.Text()
	issued := &pass[T]{value: value, hash: sha256.Sum256([]byte(secret))}
	issued.valid, issued.end = context.WithTimeout(context.Background(), p.life)

	p.mu.Lock()
	defer p.mu.Unlock()
	owned := slices.DeleteFunc(p.byOwner[owner], func(old *pass[T]) bool {
		if old.valid.Err() == nil {
			return false
		}
		delete(p.byHash, old.hash)
		return true
	})
	if len(owned) == passesPerReviewer {
		owned[0].end()
	}
	p.byOwner[owner], p.byHash[issued.hash] = append(owned, issued), issued
	return secret
}

// find returns the valid pass with this secret, or nil.
func (p *passes[T]) find(secret string) *pass[T] {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.findLocked(secret)
}

// redeem is find for a pass that works once.
func (p *passes[T]) redeem(secret string) *pass[T] {
	p.mu.Lock()
	defer p.mu.Unlock()
	found := p.findLocked(secret)
	if found != nil {
		found.end()
	}
	return found
}

func (p *passes[T]) findLocked(secret string) *pass[T] {
	found := p.byHash[sha256.Sum256([]byte(secret))]
	if found == nil || found.valid.Err() != nil {
		return nil
	}
	return found
}
