package main

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// procs are the processes of one run of one peer.
type procs struct {
	dir     string   // this run's data
	log     *os.File // the output of them all
	running []*exec.Cmd
}

func (p *procs) command(env []string, name string, args ...string) *exec.Cmd {
	cmd := exec.Command(name, args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = p.dir, p.log, p.log
	cmd.Env = append(os.Environ(), env...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	return cmd
}

func (p *procs) start(cmds ...*exec.Cmd) error {
	for _, cmd := range cmds {
		if err := cmd.Start(); err != nil {
			return err
		}
		p.running = append(p.running, cmd)
	}
	return nil
}

func (p *procs) stop() {
	for _, cmd := range slices.Backward(p.running) {
		_ = cmd.Process.Signal(os.Interrupt)
		kill := time.AfterFunc(3*time.Second, func() { _ = cmd.Process.Kill() })
		_ = cmd.Wait()
		kill.Stop()
	}
}

type usage struct {
	rssMB, pssMB float64 // PSS splits shared pages between their users; RSS counts them in each
	cpu          time.Duration
}

// usage sums the started processes and their children.
func (p *procs) usage() (u usage) {
	started := map[string]bool{}
	for _, cmd := range p.running {
		started[strconv.Itoa(cmd.Process.Pid)] = true
	}
	dirs, _ := filepath.Glob("/proc/[0-9]*")
	for _, dir := range dirs {
		stat, err := os.ReadFile(dir + "/stat")
		if err != nil {
			continue
		}
		f := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
		if len(f) < 13 || !started[filepath.Base(dir)] && !started[f[1]] {
			continue
		}
		u.cpu += time.Duration(number(f[11])+number(f[12])) * 10 * time.Millisecond
		rollup, _ := os.ReadFile(dir + "/smaps_rollup")
		for line := range strings.Lines(string(rollup)) {
			switch f := strings.Fields(line); f[0] {
			case "Rss:":
				u.rssMB += number(f[1]) / 1024
			case "Pss:":
				u.pssMB += number(f[1]) / 1024
			}
		}
	}
	return u
}

func number(s string) float64 {
	n, _ := strconv.ParseFloat(s, 64)
	return n
}

// sizeMB sums the regular files at or under paths.
func sizeMB(paths []string) (mb float64) {
	for _, path := range paths {
		if resolved, err := filepath.EvalSymlinks(path); err == nil {
			path = resolved
		}
		_ = filepath.WalkDir(path, func(_ string, d fs.DirEntry, err error) error {
			if err == nil && d.Type().IsRegular() {
				if info, err := d.Info(); err == nil {
					mb += float64(info.Size()) / (1 << 20)
				}
			}
			return nil
		})
	}
	return mb
}

// eventually repeats try until it succeeds, for a minute at most.
func eventually(ctx context.Context, try func() error) error {
	for more := during(time.Minute); ; time.Sleep(10 * time.Millisecond) {
		err := try()
		if err == nil {
			return nil
		}
		if !more(0) || ctx.Err() != nil {
			return fmt.Errorf("not ready: %w", err)
		}
	}
}
