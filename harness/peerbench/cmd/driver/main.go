// Command driver runs the same workloads against each peer in turn. Start it through run.sh.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/inturn-gateway/inturn/harness/peerbench/internal/wire"
)

func main() {
	log.SetFlags(0)
	duration := flag.Duration("duration", 5*time.Second, "how long each workload is measured")
	runs := flag.Int("runs", 1, "fresh runs of each peer; the median is reported")
	flag.Parse()

	work := os.Getenv("BENCH_WORK")
	known := peers(work)
	var names []string
	var chosen []workload
	for _, arg := range flag.Args() {
		if i := slices.IndexFunc(workloads, func(w workload) bool { return w.name == arg }); i >= 0 {
			chosen = append(chosen, workloads[i])
		} else if _, ok := known[arg]; ok {
			names = append(names, arg)
		} else {
			log.Fatalf("%q is neither a peer nor a workload (flags go first)", arg)
		}
	}
	if work == "" || len(names) == 0 {
		log.Fatal("usage: run.sh [-duration 5s] [-runs 1] PEER... [WORKLOAD...]")
	}
	if len(chosen) == 0 {
		chosen = workloads
	}

	t := newTarget()
	listener, err := net.Listen("tcp", wire.TargetAddr)
	if err != nil {
		log.Fatal(err)
	}
	go func() { log.Fatal(http.Serve(listener, t)) }()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	var rows []row
	failed := false
	for run := 1; run <= *runs; run++ { // peers take turns, so that a noisy minute hits them all
		for _, name := range names {
			emit := func(workload string, metrics []metric) {
				r := row{name, workload, metrics}
				rows = append(rows, r)
				log.Printf("run=%d %v", run, r)
			}
			if err := runPeer(ctx, work, name, known[name], t, chosen, *duration, emit); err != nil {
				log.Printf("%s failed: %v (see %s.log in %s)", name, err, name, work)
				failed = true
			}
		}
	}
	stop()
	report(os.Stdout, merge(rows))
	if failed {
		os.Exit(1)
	}
}

// runPeer starts a peer on empty data, measures it and stops it.
func runPeer(ctx context.Context, work, name string, p peer, t *target, chosen []workload, d time.Duration, emit func(string, []metric)) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	dir, err := os.MkdirTemp(work, "data-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	output, err := os.Create(filepath.Join(work, name+".log"))
	if err != nil {
		return err
	}
	defer output.Close()
	b := &bench{target: t, procs: &procs{dir: dir, log: output}}
	defer b.procs.stop()

	syscall.Sync() // so that this peer does not pay for the last one's writes
	began := time.Now()
	if b.gateway, err = p.start(ctx, b.procs); err != nil {
		return err
	}
	if err := eventually(ctx, func() error { return b.do(ctx, newCall("first", false)) }); err != nil {
		return err
	}
	startup := time.Since(began)
	time.Sleep(time.Second)
	idle := b.procs.usage()
	if err := b.checkTurns(ctx); err != nil {
		return fmt.Errorf("turn check: %w", err)
	}
	for _, w := range chosen {
		metrics := b.measure(ctx, w, d)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		emit(w.name, metrics)
	}
	if len(p.files) == 0 {
		return nil // a floor has no footprint, and no behaviour of its own
	}
	after := b.procs.usage()
	emit(footprintRow, []metric{
		{"first_call_ms", millis(startup)},
		{"idle_rss_mb", idle.rssMB}, {"idle_pss_mb", idle.pssMB},
		{"after_rss_mb", after.rssMB}, {"after_pss_mb", after.pssMB},
		{"installed_mb", sizeMB(p.files)},
	})
	lost, err := b.lostAnswer(ctx)
	if err != nil {
		return fmt.Errorf("lost answer: %w", err)
	}
	emit(lostRow, lost)
	return nil
}
