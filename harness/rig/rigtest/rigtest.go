// Package rigtest gives tests the built inturn binary and running gateways.
package rigtest

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/gofrs/flock"

	"github.com/inturn-gateway/inturn/harness/rig"
)

// Binary returns the path of inturn: INTURN_BIN if that is set, else a build of this checkout.
func Binary(t testing.TB) string {
	t.Helper()
	path, err := Build()
	if err != nil {
		t.Fatal(err)
	}
	return path
}

// Build is Binary for code that has no test at hand, such as TestMain.
func Build() (string, error) { return binary() }

var binary = sync.OnceValues(func() (string, error) {
	if path := os.Getenv("INTURN_BIN"); path != "" {
		return filepath.Abs(path)
	}
	return compile()
})

// compile keeps the binary in bin/, where the go command finds it up to date for the next package.
func compile() (string, error) {
	goMod, err := exec.Command("go", "env", "GOMOD").Output()
	if err != nil {
		return "", fmt.Errorf("finding the module: %w", err)
	}
	root := filepath.Dir(strings.TrimSpace(string(goMod)))
	path := filepath.Join(root, "bin", "test", "inturn")
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		return "", err
	}
	lock := flock.New(path + ".lock") // packages are tested at the same time
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer lock.Close()
	if said, err := exec.Command("go", "build", "-C", root, "-buildvcs=false", "-o", path, "./cmd/inturn").CombinedOutput(); err != nil {
		return "", fmt.Errorf("building inturn: %w\n%s", err, said)
	}
	return path, nil
}

// Start runs a gateway until the test ends. It fills in Binary, and Dir if that is empty. A test
// that fails shows the gateway's log, and a data race in the gateway fails it.
func Start(t testing.TB, options rig.Options) *rig.Gateway {
	t.Helper()
	options.Binary = Binary(t)
	if options.Dir == "" {
		options.Dir = ShortTempDir(t)
	}
	gateway, err := rig.New(options)
	if err != nil {
		t.Fatal(err)
	}
	if err := gateway.Start(t.Context()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		gateway.Kill()
		if log := gateway.Log(); t.Failed() || strings.Contains(log, "WARNING: DATA RACE") {
			t.Errorf("the gateway's log:\n%s", log)
		}
	})
	return gateway
}

// ShortTempDir is t.TempDir with a path short enough for the gateway's Unix socket.
func ShortTempDir(t testing.TB) string {
	t.Helper()
	dir, err := os.MkdirTemp("", "inturn") //nolint:usetesting // t.TempDir puts the test's name in the path
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := os.RemoveAll(dir); err != nil {
			t.Error(err)
		}
	})
	return dir
}

// Scaled multiplies the size of a benchmark by INTURN_BENCH_SCALE.
func Scaled(b *testing.B, size int) int {
	factor, err := strconv.ParseFloat(cmp.Or(os.Getenv("INTURN_BENCH_SCALE"), "1"), 64)
	if err != nil || !(factor > 0) {
		b.Fatal("INTURN_BENCH_SCALE must be a number above 0, such as 0.1 or 10")
	}
	return int(float64(size) * factor)
}
