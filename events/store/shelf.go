package store

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/events/store/boltfile"
)

// shelf holds the archive's finished blocks, out of JetStream's sight, in a folder laid out like a
// stream's. Nothing of it stays in memory, and a start reads none of its blocks.
type shelf struct {
	store  *Store
	folder string

	mu      sync.RWMutex  // held for writing while the catalog is opened or rebuilt
	catalog *shelfCatalog // nil while the shelf is empty
}

func (sh *shelf) catalogPath() string { return filepath.Join(sh.folder, catalogFile) }

// open brings the catalog in line with the blocks. If it is in any doubt, it makes it anew.
func (sh *shelf) open(ctx context.Context) error {
	sh.mu.Lock()
	defer sh.mu.Unlock()
	if err := sh.openLocked(ctx); err != nil {
		return errors.Join(err, sh.closeLocked()) // Half a catalog would make lanes look shorter.
	}
	return nil
}

func (sh *shelf) openLocked(ctx context.Context) error {
	blocks, err := listBlocks(sh.folder)
	if err := errors.Join(err, sh.closeLocked()); err != nil {
		return err
	}
	if len(blocks) == 0 {
		sh.catalog = nil
		return nil
	}
	if exists(sh.catalogPath()) && !exists(filepath.Join(sh.folder, suspectFile)) {
		if err := sh.reopenCatalog(ctx, blocks); err == nil || ctx.Err() != nil {
			return err
		}
	}
	return sh.rebuildCatalog(ctx, blocks)
}

func (sh *shelf) reopenCatalog(ctx context.Context, blocks []int) error {
	if err := sh.openCatalog(); err != nil {
		return err
	}
	known, err := sh.catalog.blocks()
	if err != nil {
		return err
	}
	unchanged := func(b shelvedBlock, number int) bool {
		size, err := fileSize(blockPath(sh.folder, number))
		return err == nil && b.number == number && b.size == size
	}
	if len(known) > len(blocks) || !slices.EqualFunc(known, blocks[:len(known)], unchanged) {
		return errCatalogDamaged
	}
	return sh.takeIn(ctx, sh.catalog, blocks[len(known):])
}

func (sh *shelf) rebuildCatalog(ctx context.Context, blocks []int) error {
	if len(blocks) > smallArchive {
		sh.store.options.Logger.Info("checking and cataloging the shelf", "blocks", len(blocks))
	}
	// The catalog is gone before the reason to distrust it is.
	err := cmp.Or(sh.closeLocked(), os.RemoveAll(sh.catalogPath()), SyncPaths(sh.folder))
	if err != nil {
		return err
	}
	if err := errors.Join(os.RemoveAll(filepath.Join(sh.folder, suspectFile)), sh.openCatalog()); err != nil {
		return err
	}
	if err := sh.catalog.create(); err != nil {
		return err
	}
	return sh.takeIn(ctx, sh.catalog, blocks)
}

// openCatalog leaves the closed catalog in place if it fails, as none would mean an empty shelf.
func (sh *shelf) openCatalog() error {
	c, err := openShelfCatalog(sh.catalogPath(), !sh.store.isCopy)
	if err == nil {
		sh.catalog = c
	}
	return err
}

// add catalogs blocks that have just been put on the shelf.
func (sh *shelf) add(ctx context.Context, blocks []int) error {
	if sh.catalog == nil { // Only the writer changes it.
		return sh.open(ctx)
	}
	return sh.use(func(c *shelfCatalog) error { return sh.takeIn(ctx, c, blocks) })
}

// takeIn checks every message of some blocks, mends them if need be, and catalogs them.
func (sh *shelf) takeIn(ctx context.Context, c *shelfCatalog, blocks []int) error {
	if len(blocks) == 0 {
		return nil
	}
	m := &mender{store: sh.store, stream: archiveName, folder: sh.folder, catalog: newCatalog(), thorough: true}
	var taken []shelvedBlock
	for _, block := range blocks {
		frames, err := m.check(block, false)
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		b := shelvedBlock{number: block}
		for _, f := range frames {
			if b.size += int64(f.length); f.lastID.Compare(b.lastID) > 0 {
				b.lastID = f.lastID
			}
		}
		taken = append(taken, b)
	}
	return c.add(m.catalog, taken)
}

// use runs f unless the shelf is empty. A catalog that proves damaged is deleted, and the fault
// has the store start again, which rebuilds it.
func (sh *shelf) use(f func(*shelfCatalog) error) error {
	sh.mu.RLock()
	defer sh.mu.RUnlock()
	if sh.catalog == nil {
		return nil
	}
	err := f(sh.catalog)
	if errors.Is(err, boltfile.ErrDamaged) {
		return sh.store.fail(errors.Join(err, os.RemoveAll(sh.catalogPath())))
	}
	return err
}

func (sh *shelf) lastPage(lane string) (p page, _ error) {
	err := sh.use(func(c *shelfCatalog) (err error) { p, err = c.lastPage(lane); return err })
	return p, err
}

func (sh *shelf) locate(lane string, index int) (at location, _ error) {
	err := sh.use(func(c *shelfCatalog) (err error) { at, err = c.locate(lane, index); return err })
	return at, err
}

// lanesSince returns the lanes that may have a record with an id above since.
func (sh *shelf) lanesSince(since events.ID) (lanes []string, _ error) {
	err := sh.use(func(c *shelfCatalog) error {
		blocks, err := c.blocks()
		if err != nil {
			return err
		}
		if !since.IsZero() {
			if recent, whole := sh.skimSince(blocks, since); whole {
				lanes = recent.appendSince(nil, since)
				return nil
			}
		}
		lanes, err = c.lanes()
		return err
	})
	return lanes, err
}

// skimSince catalogs the blocks with an id above since, and reports whether it could.
func (sh *shelf) skimSince(blocks []shelvedBlock, since events.ID) (_ *catalog, whole bool) {
	recent := newCatalog()
	for _, b := range blocks {
		if b.lastID.Compare(since) > 0 {
			frames, fits, err := skimBlock(sh.folder, b.number)
			if err != nil || !fits {
				return nil, false
			}
			recent.addFrames(archiveName, frames)
		}
	}
	return recent, true
}

func (sh *shelf) release() {
	_ = sh.use(func(c *shelfCatalog) error { boltfile.Release(c.db); return nil }) // Nothing here fails.
}

func (sh *shelf) close() error {
	sh.mu.Lock()
	defer sh.mu.Unlock()
	return sh.closeLocked()
}

func (sh *shelf) closeLocked() error {
	if sh.catalog == nil {
		return nil
	}
	return sh.catalog.db.Close()
}

// despiteCatalog runs a read, and once more if that found the catalog damaged and it was rebuilt.
func (s *Store) despiteCatalog(ctx context.Context, read func() error) error {
	err := read()
	if errors.Is(err, boltfile.ErrDamaged) && s.recoverFromFault(ctx) == nil {
		return read()
	}
	return err
}

func (s *Store) acquireDespiteCatalog(ctx context.Context, name string) (l *lane, _ error) {
	err := s.despiteCatalog(ctx, func() (err error) { l, err = s.acquire(name); return err })
	return l, err
}
