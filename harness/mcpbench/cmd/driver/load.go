package main

import (
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"log"
	"slices"
	"sync"
	"time"

	"github.com/inturn-gateway/inturn/harness/mcpbench/internal/notes"
)

type workload struct {
	name    string
	callers int
	next    func(id string) (tool, args, want string)
}

var workloads = []workload{{"M1", 1, getNote}, {"M2", 32, getNote}, {"M3", 32, putNote}, {"M4", 1, getLarge}}

func getNote(id string) (tool, args, want string) {
	return "get_note", fmt.Sprintf(`{"id":%q}`, id), notes.Small(id)
}

func getLarge(id string) (tool, args, want string) {
	return "get_large", fmt.Sprintf(`{"id":%q}`, id), notes.Large(id)
}

func putNote(id string) (tool, args, want string) {
	text := rand.Text()
	return "put_note", fmt.Sprintf(`{"id":%q,"text":%q}`, id, text), notes.Stored(id, text)
}

// loop keeps each caller busy with its own id for d, and returns the times of the good calls.
func (w workload) loop(ctx context.Context, s *session, d time.Duration) (millis []float64, errors int) {
	var mu sync.Mutex
	var callers sync.WaitGroup
	end := time.Now().Add(d)
	for i := range w.callers {
		callers.Go(func() {
			var buf bytes.Buffer
			for id := fmt.Sprint("n", i); ctx.Err() == nil && time.Now().Before(end); {
				tool, args, want := w.next(id)
				began := time.Now()
				err := s.call(ctx, &buf, tool, args, want)
				took := time.Since(began)
				mu.Lock()
				if err == nil {
					millis = append(millis, took.Seconds()*1000)
				} else if errors++; errors == 1 {
					log.Printf("%s: first error: %v", w.name, err)
				}
				mu.Unlock()
			}
		})
	}
	callers.Wait()
	return millis, errors
}

// figures are the values of one run, in the order of columns.
type figures [len(columns)]float64

var columns = [...]string{"calls_per_s", "p50_ms", "p99_ms", "errors", "cpu_ms_per_call"}

// measure times the workload against the peer whose first process is pid.
func (w workload) measure(ctx context.Context, s *session, pid int, d time.Duration) figures {
	_, before := family(pid)
	began := time.Now()
	millis, errors := w.loop(ctx, s, d)
	took := time.Since(began)
	_, after := family(pid)
	n := len(millis)
	if n == 0 {
		return figures{0, 0, 0, float64(errors), 0}
	}
	slices.Sort(millis)
	return figures{float64(n) / took.Seconds(), millis[n/2], millis[n*99/100], float64(errors), (after - before) / float64(n)}
}

// summary gives the sum of the runs' errors and the median of every other column.
func summary(runs ...figures) (line string) {
	for i, name := range columns {
		var values []float64
		var sum float64
		for _, run := range runs {
			values, sum = append(values, run[i]), sum+run[i]
		}
		slices.Sort(values)
		value, decimals := (values[(len(runs)-1)/2]+values[len(runs)/2])/2, 2
		if name == "errors" {
			value, decimals = sum, 0
		} else if value >= 100 {
			decimals = 0
		}
		line += fmt.Sprintf(" %s=%.*f", name, decimals, value)
	}
	return line
}
