package kv

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"
)

const keysPerRound, rounds = 300, 3

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, dir string) *DB {
	t.Helper()
	db, err := Open(dir)
	check(t, err)
	return db
}

func key(i int) []byte { return fmt.Appendf(nil, "key-%05d", i) }

// writeRound sets more keys, and records the round beside them.
func writeRound(db *DB, round int) error {
	return db.Update(func(tx *Tx) {
		for i := range keysPerRound {
			tx.Put(key(i*rounds+round), key(i*rounds+round))
		}
		tx.Put([]byte("rounds"), []byte{byte(round + 1)})
	})
}

// verify fails the test on any answer that disagrees with the round that the folder says it has reached.
func verify(t *testing.T, db *DB) (reached int, err error) {
	t.Helper()
	var want, got, firsts, lasts, up, down []string
	err = db.View(func(tx *Tx) {
		if b := tx.Get([]byte("rounds")); b != nil {
			reached = int(b[0])
		}
		for i := range keysPerRound * rounds {
			if i%rounds < reached {
				want = append(want, string(key(i)))
			}
			if value := tx.Get(key(i)); value != nil {
				got = append(got, string(value))
			}
		}
		prefix := []byte("key-")
		for i := range keysPerRound * rounds {
			if _, value := tx.First(key(i), key(i+1)); value != nil {
				firsts = append(firsts, string(value))
			}
		}
		for k, _ := tx.Last(prefix, PrefixEnd(prefix)); k != nil; k, _ = tx.Last(prefix, bytes.Clone(k)) {
			lasts = append(lasts, string(k))
		}
		for _, value := range tx.Ascend(prefix, PrefixEnd(prefix)) {
			up = append(up, string(value))
		}
		for _, value := range tx.Descend(prefix, PrefixEnd(prefix)) {
			down = append(down, string(value))
		}
	})
	slices.Reverse(down)
	slices.Reverse(lasts)
	for how, found := range map[string][]string{"Get": got, "First": firsts, "Last": lasts, "Ascend": up, "Descend": down} {
		if err == nil && !slices.Equal(found, want) {
			t.Errorf("after %d rounds: %s found %d keys, want %d", reached, how, len(found), len(want))
		}
	}
	return reached, err
}

func TestDamageNeverGivesAWrongAnswer(t *testing.T) {
	t.Parallel()
	sound, random := t.TempDir(), rand.New(rand.NewPCG(1, 2))
	db := open(t, sound)
	for round := range rounds {
		check(t, errors.Join(writeRound(db, round), db.Sync()))
	}
	db.Close()
	harms := map[string]func(b []byte, at int) []byte{
		"flipped bit":        func(b []byte, at int) []byte { b[at] ^= 1 << random.IntN(8); return b },
		"flipped footer bit": func(b []byte, at int) []byte { b[len(b)-1-at%min(len(b), 57)] ^= 4; return b },
		"zeroed page":        func(b []byte, at int) []byte { clear(b[at-at%4096 : min(len(b), at-at%4096+4096)]); return b },
		"cut":                func(b []byte, at int) []byte { return b[:at] },
		"deleted":            func([]byte, int) []byte { return nil },
	}
	files, err := os.ReadDir(sound)
	check(t, err)
	noticed := 0
	for _, file := range files {
		content, err := os.ReadFile(filepath.Join(sound, file.Name()))
		check(t, err)
		for name, harm := range harms {
			if len(content) == 0 && name != "deleted" {
				continue
			}
			dir := t.TempDir()
			check(t, os.CopyFS(dir, os.DirFS(sound)))
			if harmed, path := harm(bytes.Clone(content), random.IntN(max(1, len(content)))), filepath.Join(dir, file.Name()); harmed == nil {
				check(t, os.Remove(path))
			} else {
				check(t, os.WriteFile(path, harmed, 0o600))
			}
			db := open(t, dir)
			if _, err := verify(t, db); errors.Is(err, ErrDamaged) {
				noticed++
				check(t, errors.Join(db.Reset(), writeRound(db, 0)))
			} else if err != nil {
				t.Errorf("%s, %s: %v", file.Name(), name, err)
			}
			db.Close()
		}
	}
	if noticed == 0 {
		t.Error("no read met the damage")
	}
}

func TestAFolderThatVanishesIsDamaged(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	db := open(t, dir)
	defer db.Close()
	check(t, os.RemoveAll(dir))
	if err := errors.Join(writeRound(db, 0), db.Sync()); !errors.Is(err, ErrDamaged) {
		t.Errorf("got %v", err)
	}
}

func TestAFullDiskRefusesWritesAndLeavesReads(t *testing.T) {
	t.Parallel()
	db := open(t, t.TempDir())
	defer db.Close()
	check(t, writeRound(db, 0))
	db.health.fail(&os.PathError{Err: syscall.ENOSPC})
	if err := writeRound(db, 1); !errors.Is(err, syscall.ENOSPC) {
		t.Errorf("a write: got %v", err)
	}
	if reached, err := verify(t, db); reached != 1 || err != nil {
		t.Errorf("a read: got %d rounds, %v", reached, err)
	}
	for deadline := time.Now().Add(time.Minute); writeRound(db, 1) != nil; time.Sleep(retryEvery / 4) {
		if time.Now().After(deadline) {
			t.Fatal("writes were refused for good")
		}
	}
}

func TestAnEmptiedCacheFillsAgain(t *testing.T) {
	db := open(t, t.TempDir())
	defer db.Close()
	check(t, errors.Join(writeRound(db, 0), db.Sync()))
	for range 2 {
		var filled int64
		check(t, db.View(func(tx *Tx) {
			db.rest.Stop()
			tx.Get(key(0))
			filled = db.cache.Size()
		}))
		if filled == 0 {
			t.Error("a read left nothing in the cache")
		}
		if db.emptyCache(); db.cache.Size() != 0 {
			t.Errorf("%d bytes are left", db.cache.Size())
		}
	}
}

func TestKeysThatAreDeletedOnceLeaveNothingToPass(t *testing.T) {
	db := open(t, t.TempDir())
	defer db.Close()
	check(t, errors.Join(writeRound(db, 0), db.Sync())) // Without older files, any deletion would leave nothing.
	check(t, db.Update(func(tx *Tx) { tx.Put(key(1), key(1)) }))
	check(t, db.Update(func(tx *Tx) { tx.DeleteOnce(key(1)) }))
	check(t, db.Sync())
	_, err := verify(t, db)
	check(t, err)
	if files := db.pebble.Metrics().Total().TablesCount; files != 1 {
		t.Errorf("there are %d files, want only the first", files)
	}
}
