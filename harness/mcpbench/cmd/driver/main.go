// Command driver runs the same MCP workloads against each peer in turn. Start it through run.sh.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"slices"
	"syscall"
	"time"
)

func main() {
	log.SetFlags(0)
	duration := flag.Duration("duration", 5*time.Second, "how long each workload is measured")
	warmup := flag.Duration("warmup", 2*time.Second, "how long each workload runs before any is measured")
	runs := flag.Int("runs", 1, "fresh runs of each peer; the median is reported")
	flag.Parse()

	work := os.Getenv("BENCH_WORK")
	known := peers(work)
	names := namedPeers(known)
	if work == "" || len(names) == 0 {
		log.Fatal("usage: run.sh [-duration 5s] [-warmup 2s] [-runs 1] PEER... [WORKLOAD...]")
	}
	if len(names) < flag.NArg() {
		workloads = slices.DeleteFunc(workloads, func(w workload) bool { return !slices.Contains(flag.Args(), w.name) })
	}

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	results := map[[2]string][]figures{}
	failed := false
	for run := 1; run <= *runs; run++ { // interleaved, so that a busy spell is shared between peers
		for _, name := range names {
			err := known[name].with(ctx, work, name, func(s *session, pid int) {
				for _, w := range workloads { // all first, or the earliest would meet a cold JIT
					w.loop(ctx, s, *warmup)
				}
				for _, w := range workloads {
					if f := w.measure(ctx, s, pid, *duration); ctx.Err() == nil {
						log.Printf("run=%d peer=%s workload=%s%s", run, name, w.name, summary(f))
						results[[2]string{name, w.name}] = append(results[[2]string{name, w.name}], f)
					}
				}
			})
			if ctx.Err() != nil {
				log.Fatal("interrupted")
			} else if err != nil {
				log.Printf("%s failed: %v (see %s.log in %s)", name, err, name, work)
				failed = true
			}
		}
	}
	stop()
	report(names, results)
	if failed {
		os.Exit(1)
	}
}

// namedPeers returns the arguments that are peers. The others must be workloads.
func namedPeers(known map[string]peer) (names []string) {
	for _, arg := range flag.Args() {
		if _, ok := known[arg]; ok {
			names = append(names, arg)
		} else if !slices.ContainsFunc(workloads, func(w workload) bool { return w.name == arg }) {
			log.Fatalf("%q is neither a peer nor a workload (flags go first)", arg)
		}
	}
	return names
}

// report prints a line for each workload and peer. Results are keyed by peer and workload.
func report(names []string, results map[[2]string][]figures) {
	for _, w := range workloads {
		for _, name := range names {
			if runs := results[[2]string{name, w.name}]; runs != nil {
				fmt.Printf("result peer=%s workload=%s%s\n", name, w.name, summary(runs...))
			}
		}
	}
}
