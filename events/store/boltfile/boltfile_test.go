package boltfile_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	bolt "go.etcd.io/bbolt"

	"github.com/inturn-gateway/inturn/events/store/boltfile"
)

func TestAFileThatIsCutShortIsRefused(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file.db")
	db, err := boltfile.Open(path, bolt.Options{})
	if err != nil {
		t.Fatal(err)
	}
	var size int64
	for _, value := range [][]byte{nil, make([]byte, 1<<20), nil, nil} { // the last writes reuse the first pages
		err = errors.Join(err, db.Update(func(tx *bolt.Tx) error {
			bucket, err := tx.CreateBucketIfNotExists([]byte{byte(len(value) >> 20)})
			size = tx.Size()
			return errors.Join(err, bucket.Put([]byte("key"), value))
		}))
	}
	if err := errors.Join(err, db.Close(), os.Truncate(path, size/2)); err != nil {
		t.Fatal(err)
	}
	if _, err := boltfile.Open(path, bolt.Options{}); !errors.Is(err, boltfile.ErrDamaged) {
		t.Fatalf("got %v, want a damaged file", err)
	}
}
