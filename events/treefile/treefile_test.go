package treefile

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

// model is a file beside a map that holds the same.
type model struct {
	*testing.T
	rand *rand.Rand
	path string
	file *File
	want map[string]string
}

func newModel(t *testing.T, seed uint64) *model {
	t.Parallel()
	m := &model{T: t, rand: rand.New(rand.NewPCG(seed, 0)), path: filepath.Join(t.TempDir(), "tree"), want: map[string]string{}}
	m.open()
	t.Cleanup(func() { _ = m.file.Close() })
	return m
}

func (m *model) check(err error) {
	m.Helper()
	if err != nil {
		m.Fatal(err)
	}
}

func (m *model) open() {
	if m.file != nil {
		m.check(m.file.Close())
	}
	var err error
	m.file, err = Open(m.path)
	m.check(err)
}

func (m *model) bytes() []byte {
	b, err := os.ReadFile(m.path)
	m.check(err)
	return b
}

// key is long, so that a few thousand make a tree of three levels.
func (m *model) key() string { return fmt.Sprintf("%0100d", m.rand.IntN(2000)) }

// change commits steps of which deletes in ten are deletions.
func (m *model) change(steps, deletes int) {
	m.check(m.file.Update(func(tx *Tx) {
		for range steps {
			key, size := m.key(), 1+m.rand.IntN(50)
			if m.rand.IntN(200) == 0 {
				size = 1 + m.rand.IntN(5*pageSize)
			}
			if m.rand.IntN(10) < deletes {
				tx.Delete([]byte(key))
				delete(m.want, key)
			} else {
				value := bytes.Repeat([]byte{byte(m.rand.Uint32())}, size)
				tx.Put([]byte(key), value)
				m.want[key] = string(value)
			}
		}
	}))
}

// compare reads everything, down and up from some key, and reports whether it is as in the map.
func (m *model) compare() (same bool, _ error) {
	var keys []string
	same, bound := true, []byte(m.key())
	err := m.file.View(func(tx *Tx) {
		take := func(k, v []byte) bool {
			keys, same = append(keys, string(k)), same && m.want[string(k)] == string(v)
			return true
		}
		tx.Descend(bound)(take)
		slices.Reverse(keys)
		same = same && (len(keys) == 0 || keys[len(keys)-1] < string(bound))
		tx.Ascend(bound)(take)
		for range 20 {
			key := m.key()
			same = same && string(tx.Get([]byte(key))) == m.want[key]
		}
	})
	return same && slices.Equal(keys, slices.Sorted(maps.Keys(m.want))), err
}

func TestAFileHoldsWhatAMapHolds(t *testing.T) {
	m := newModel(t, 1)
	for round, deletes := range []int{0, 0, 3, 5, 5, 10, 10, 10, 10, 10, 10, 10, 10, 2, 2, 5} {
		if m.change(3000, deletes); round%3 == 0 {
			m.open()
		}
		if same, err := m.compare(); !same || err != nil {
			t.Fatalf("round %d: the file differs from the map; error: %v", round, err)
		}
	}
}

func TestPagesAreUsedAgain(t *testing.T) {
	m := newModel(t, 2)
	for round := range 40 {
		m.check(m.file.Update(func(tx *Tx) { tx.Put([]byte("key"), make([]byte, 1+round%2*pageSize)) }))
		m.open()
	}
	if pages := len(m.bytes()) / pageSize; pages > 8 {
		t.Errorf("one key takes %d pages", pages)
	}
}

func TestAFailedUpdateChangesNothing(t *testing.T) {
	m := newModel(t, 3)
	m.change(1000, 0)
	failure := errors.New("no")
	if err := m.file.Update(func(tx *Tx) { tx.Put([]byte(m.key()), []byte("lost")); tx.Fail(failure) }); !errors.Is(err, failure) {
		t.Fatalf("got %v, want the transaction's error", err)
	}
	m.change(100, 3)
	if same, err := m.compare(); !same || err != nil {
		t.Errorf("the file differs from the map; error: %v", err)
	}
}

func TestDamageNeverGivesAWrongAnswer(t *testing.T) {
	m := newModel(t, 4)
	m.change(1500, 0)
	m.change(500, 3)
	old := m.bytes()
	m.change(500, 3)
	m.change(500, 3)
	sound := m.bytes()
	page := func(b []byte, n int) []byte { return b[min(n*pageSize, len(b)):min((n+1)*pageSize, len(b))] }
	for name, harm := range map[string]func(b []byte, n int) []byte{
		"flipped bit": func(b []byte, n int) []byte {
			b[n*pageSize+m.rand.IntN(len(page(b, n)))] ^= 1 << m.rand.IntN(8)
			return b
		},
		"zeroed page":   func(b []byte, n int) []byte { clear(page(b, n)); return b },
		"outdated page": func(b []byte, n int) []byte { copy(page(b, n), page(old, n)); return b },
		"cut":           func(b []byte, n int) []byte { return b[:n*pageSize] },
	} {
		found := 0
		for n := range len(sound) / pageSize {
			m.check(os.WriteFile(m.path, harm(bytes.Clone(sound), n), 0o600))
			m.file.Release()
			if same, err := m.compare(); errors.Is(err, ErrDamaged) {
				found++
			} else if !same || err != nil {
				t.Fatalf("%s at page %d: a wrong answer, with the error %v", name, n, err)
			}
		}
		if found == 0 {
			t.Errorf("%s: no damage was ever found", name)
		}
	}
}

func TestADamagedHeaderEmptiesTheFile(t *testing.T) {
	m := newModel(t, 5)
	m.change(10, 0)
	sound := m.bytes()
	clear(m.want)
	for at := range headerSize {
		harmed := bytes.Clone(sound)
		harmed[at] ^= 1 << m.rand.IntN(8)
		m.check(os.WriteFile(m.path, harmed, 0o600))
		m.open()
		if empty, err := m.compare(); !empty || err != nil {
			t.Fatalf("byte %d: the file is not empty; error: %v", at, err)
		}
	}
}
