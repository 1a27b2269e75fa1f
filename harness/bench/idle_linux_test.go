package bench

import (
	"errors"
	"os"
	"testing"
)

// BenchmarkIdle measures a gateway that has next to nothing to do.
func BenchmarkIdle(b *testing.B) {
	w := startWorld(b)
	check(b, w.call(usual, "first"))
	b.Run("rest", func(b *testing.B) { timeRest(b, w.Gateway) })
	b.Run("first-call", func(b *testing.B) {
		timeEach(b, func() error { return errors.Join(w.Stop(), os.RemoveAll(w.DataDir())) }, func() error {
			if err := w.Start(w.ctx); err != nil {
				return err
			}
			return w.call(usual, "first")
		})
	})
}
