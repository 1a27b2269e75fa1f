package e2e

import (
	"cmp"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"github.com/inturn-gateway/inturn/lanes"
)

// The gateway ends cleanly or is killed, and one file is damaged. All that it wrote since its start is
// in another file too, so nothing at all may be lost.
func TestDamageToAnyOneFileLosesNothingAndSendsNothingTwice(t *testing.T) {
	t.Parallel()
	rounds, _ := strconv.Atoi(os.Getenv("INTURN_SOAK_DAMAGE"))
	for seed := range uint64(cmp.Or(rounds, 12)) {
		t.Run("seed="+strconv.FormatUint(seed, 10), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 0))
			w := alone(t, setup{})
			keyed := w.request("allow", "sent", "once")
			keyed.Key = "the-key"
			w.settles(w.submitAs(w.agent(), keyed).Ref, lanes.Succeeded)
			w.reversed()
			if seed%2 == 0 {
				w.must(w.Stop())
			} else {
				w.Kill()
			}
			t.Log(w.damageAFile(random))

			w.must(w.Start(t.Context()))
			w.equal("the ref of a repeated key", w.submitAs(w.agent(), keyed).Ref, "sent:1")
			w.wantCards("doc", "1 pending", "2 approved (waiting for 1)")
			w.approve("doc:1")
			w.settles("doc:2", lanes.Succeeded)
			w.wantArrivals("doc", "1 A", "2 B")
			w.wantArrivals("sent", "1 once")
			w.wantSoundLog()
		})
	}
}

// damageAFile flips a bit or cuts the tail of a file in the data folder. Each entry of that folder
// is as likely as another, however many files it has.
func (w *world) damageAFile(random *rand.Rand) string {
	byEntry := map[string][]string{}
	entries, err := os.ReadDir(w.DataDir())
	w.must(err)
	var names []string
	for _, entry := range entries {
		w.must(filepath.Walk(filepath.Join(w.DataDir(), entry.Name()), func(path string, info fs.FileInfo, err error) error {
			if err == nil && info.Mode().IsRegular() && info.Size() > 0 {
				byEntry[entry.Name()], names = append(byEntry[entry.Name()], path), append(names, entry.Name())
			}
			return err
		}))
	}
	names = slices.Compact(names)
	paths := byEntry[names[random.IntN(len(names))]]
	path := paths[random.IntN(len(paths))]
	data, err := os.ReadFile(path)
	w.must(err)
	at, what := random.IntN(len(data)), "flipped a bit at "
	if random.IntN(2) == 0 {
		data[at] ^= 1 << random.IntN(8)
	} else {
		data, what = data[:at], "cut off the bytes from "
	}
	w.must(os.WriteFile(path, data, 0o600))
	return what + strconv.Itoa(at) + " in " + path
}
