package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/inturn-gateway/inturn/events"
)

func (s *Store) open(ctx context.Context) (err error) {
	dir := s.options.Dir
	if !Exists(dir) {
		return s.create(ctx)
	}
	if s.id, err = readID(dir); err != nil {
		return err
	}
	if err := migrateJournal(dir); err != nil {
		return err
	}
	mayLackRecords := exists(filepath.Join(dir, RestoredFile))
	if !mayLackRecords && !exists(blocksFolder(s.journal.folder)) {
		return s.journalLoss("its folder is missing")
	}
	err = s.start(ctx)
	if mayLackRecords && errors.Is(err, ErrJournalDamaged) {
		return s.moveBacklog(ctx) // The damage goes with the journal's blocks.
	}
	return err
}

// create makes a log. Its id is written last, so a folder that has one is complete.
func (s *Store) create(ctx context.Context) error {
	dir := s.options.Dir
	if err := s.start(ctx); err != nil {
		return err
	}
	if len(s.streams) > 0 || s.archive.last > 0 || s.journal.last > 0 {
		return fmt.Errorf("it holds records but no file %s; %s", idFile, idHint)
	}
	// A mounted volume may belong to someone else. What is inside is private anyway.
	if err := os.Chmod(dir, 0o700); err != nil && !errors.Is(err, fs.ErrPermission) { //nolint:gosec // It is a folder.
		return err
	}
	account := filepath.Dir(streamsFolder(dir))
	if err := SyncPaths(account, filepath.Dir(account)); err != nil {
		return err
	}
	if err := SyncPaths(filepath.Join(dir, "..")); err != nil && !errors.Is(err, fs.ErrPermission) {
		return err
	}
	if s.id = s.options.LogID; s.id.IsZero() {
		s.id = new(events.IDSource).Next(time.Now())
	}
	return writeFile(filepath.Join(dir, idFile), []byte(s.id.String()+"\n"))
}

// start (re)starts the engine, and brings the store in line with what is on disk. Nothing else
// may be writing.
func (s *Store) start(ctx context.Context) error {
	s.engine.mending.Store(true)
	var catalogs map[string]*catalog
	err := s.engine.restart(func() (err error) {
		catalogs, err = s.prepareFiles(ctx)
		return err
	})
	if err != nil {
		return err
	}
	found, err := s.findStreams(ctx, catalogs)
	if err != nil {
		return err
	}
	s.mu.Lock()
	s.replaceStreamsLocked(found)
	s.mu.Unlock()
	s.engine.mending.Store(false)
	return s.replayJournal(ctx)
}

// prepareFiles readies the shelf and the streams while JetStream is stopped, and returns the
// streams' catalogs by name.
func (s *Store) prepareFiles(ctx context.Context) (map[string]*catalog, error) {
	if s.archive == nil { // Later there are readers, and a block in both places does no harm.
		if err := s.shelveBeforeStart(); err != nil {
			return nil, err
		}
	}
	if err := s.shelf.open(ctx); err != nil {
		return nil, err
	}
	catalogs, err := s.mendStreams(ctx)
	if c := catalogs[archiveName]; err == nil && (c == nil || c.messages == 0) {
		err = s.continueShelf()
	}
	return catalogs, err
}

// replaceStreamsLocked has every lane loaded again, and every reader start again where it is.
func (s *Store) replaceStreamsLocked(found map[string]*stream) {
	for _, st := range s.streams {
		st.replaced.Store(true)
	}
	if s.archive != nil {
		s.archive.replaced.Store(true)
		s.shelved.replaced.Store(true)
	}
	s.shelved = &stream{engine: s.engine, name: archiveName, folder: s.shelf.folder}
	s.archive, s.streams = cmp.Or(found[archiveName], s.archive), map[string]*stream{}
	for name, st := range found {
		if lane, ok := strings.CutPrefix(name, lanePrefix); ok {
			s.streams[lane] = st
		}
	}
	s.epoch++
}

// findStreams returns every stream that the folder holds or must hold, by name.
func (s *Store) findStreams(ctx context.Context, catalogs map[string]*catalog) (map[string]*stream, error) {
	var infos []*jetstream.StreamInfo
	err := s.engine.do(ctx, "list", func(ctx context.Context, js jetstream.JetStream) error {
		list := js.ListStreams(ctx)
		for info := range list.Info() {
			infos = append(infos, info)
		}
		return list.Err()
	})
	if err != nil {
		return nil, err
	}
	found := map[string]*stream{}
	for _, info := range infos {
		if found[info.Config.Name], err = s.engine.newStream(info, catalogs[info.Config.Name]); err != nil {
			return nil, err
		}
	}
	names, err := listStreams(s.options.Dir)
	if err != nil {
		return nil, err
	}
	for _, name := range append(names, archiveName) {
		if found[name] == nil {
			if found[name], err = s.adopt(ctx, name); err != nil {
				return nil, err
			}
		}
	}
	return found, nil
}

// adopt makes a stream that JetStream does not list. If its folder is there, JetStream passed it
// over for its metadata, which says nothing that the name does not.
func (s *Store) adopt(ctx context.Context, name string) (*stream, error) {
	folder := streamFolder(s.options.Dir, name)
	meta, sum := filepath.Join(folder, server.JetStreamMetaFile), filepath.Join(folder, server.JetStreamMetaFileSum)
	if exists(folder) {
		// A crash while a stream is made or deleted leaves one of the two files missing.
		s.noteRepair(name, meta, "the stream's metadata was unreadable and has been written anew", !exists(meta) || !exists(sum))
	} else if name == archiveName && Exists(s.options.Dir) {
		s.noteMissingArchive()
	}
	if err := errors.Join(os.RemoveAll(meta), os.RemoveAll(sum)); err != nil {
		return nil, err
	}
	return s.engine.createStream(ctx, name)
}

func (s *Store) noteMissingArchive() {
	s.noteRepair(archiveName, streamFolder(s.options.Dir, archiveName), "the archive is missing", false)
}

// listStreams returns the names of the stream folders in a data folder.
func listStreams(dir string) ([]string, error) {
	entries, err := os.ReadDir(streamsFolder(dir))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var names []string
	for _, entry := range entries {
		name := entry.Name()
		lane, isLane := strings.CutPrefix(name, lanePrefix)
		if entry.IsDir() && (name == archiveName || isLane && isLaneName(lane)) {
			names = append(names, name)
		}
	}
	return names, err
}
