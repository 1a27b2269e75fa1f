package rig

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/go-json-experiment/json"
)

// Start runs serve on the gateway's folder and returns once it takes calls. ctx bounds only that wait.
func (g *Gateway) Start(ctx context.Context) error {
	args := slices.Concat(g.options.Wrapper, []string{g.options.Binary, "serve", "--json", "--config", g.ConfigPath()})
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Env = append(environment(), g.options.Env...)
	serve, err := StartProcess(cmd)
	if err != nil {
		return err
	}
	g.serve = serve
	if err := Await(ctx, "serve to listen", g.readAddresses); err != nil {
		serve.Kill()
		return err
	}
	return nil
}

func (g *Gateway) readAddresses() (ready bool, err error) {
	if g.serve.Ended() {
		return false, g.exitError()
	}
	line, _, whole := strings.Cut(g.serve.Stdout(), "\n")
	if !whole {
		return false, nil
	}
	if err := json.Unmarshal([]byte(line), &g.Addresses); err != nil {
		return false, fmt.Errorf("serve printed %q: %w", line, err)
	}
	return true, g.connect()
}

func (g *Gateway) exitError() error {
	return fmt.Errorf("serve ended with status %d: %s", g.serve.Wait(), strings.TrimSpace(g.Log()))
}

// Stop sends SIGTERM and waits. Any exit but a clean one is an error.
func (g *Gateway) Stop() error {
	g.Signal(syscall.SIGTERM)
	overdue := time.AfterFunc(Patience, g.serve.Kill)
	defer overdue.Stop()
	if g.serve.Wait() != 0 {
		return g.exitError()
	}
	return nil
}

// Kill ends serve as kill -9 does. It does nothing if serve has ended.
func (g *Gateway) Kill() { g.serve.Kill() }

// Restart stops serve cleanly and starts it again.
func (g *Gateway) Restart(ctx context.Context) error {
	if err := g.Stop(); err != nil {
		return err
	}
	return g.Start(ctx)
}

// Signal sends serve a signal and does not wait for its effect.
func (g *Gateway) Signal(signal os.Signal) { g.serve.Signal(signal) }

// PID returns the id of the serve process.
func (g *Gateway) PID() int { return g.serve.PID() }

// Log returns what the latest serve process has logged so far.
func (g *Gateway) Log() string { return g.serve.Stderr() }
