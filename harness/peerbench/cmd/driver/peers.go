package main

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"

	"github.com/inturn-gateway/inturn/harness/peerbench/internal/floor"
	"github.com/inturn-gateway/inturn/harness/peerbench/internal/wire"
)

// A peer starts from an empty data folder and returns once it accepts calls.
type peer struct {
	start func(context.Context, *procs) (wire.Gateway, error)
	files []string // what it needs installed; none for a floor, which is no product
}

func peers(work string) map[string]peer {
	at := func(path string) string { return filepath.Join(work, path) }
	restate := at("restate/restate-server")
	return map[string]peer{
		"restate":         restatePeer(restate, at("bin/restate-service"), restateTuning),
		"restate-default": restatePeer(restate, at("bin/restate-service"), nil),
		"postgres":        postgresPeer(at("postgres"), at("bin/postgres-gateway")),
		"inturn":          inturnPeer(os.Getenv("INTURN_BIN")),
		"floor":           floorPeer(),
		"floor-http":      floorHTTPPeer(at("bin/floor-gateway")),
	}
}

func healthy(ctx context.Context, url string) error {
	return eventually(ctx, func() error { return wire.Do(ctx, "GET", url, "", nil, nil) })
}

func postgresPeer(prefix, gateway string) peer {
	return peer{files: []string{prefix, gateway}, start: func(ctx context.Context, p *procs) (wire.Gateway, error) {
		initdb := p.command(nil, prefix+"/bin/initdb", "-D", "pg", "-U", "bench", "-A", "trust", "--no-locale")
		server := p.command(nil, prefix+"/bin/postgres", "-D", "pg", "-h", "127.0.0.1", "-k", p.dir,
			"-c", "fsync=on", "-c", "synchronous_commit=on")
		if os.Geteuid() == 0 { // PostgreSQL wants an unprivileged user
			const nobody = 65534
			if err := os.Chown(p.dir, nobody, nobody); err != nil {
				return nil, err
			}
			for _, cmd := range []*exec.Cmd{initdb, server} {
				cmd.SysProcAttr.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
			}
		}
		if err := initdb.Run(); err != nil {
			return nil, err
		}
		dsn := "user=bench dbname=postgres pool_max_conns=24 host=" + p.dir
		if err := p.start(server, p.command(nil, gateway, dsn)); err != nil {
			return nil, err
		}
		return wire.Client{}, healthy(ctx, "http://"+wire.GatewayAddr+"/healthz")
	}}
}

func floorPeer() peer {
	return peer{start: func(_ context.Context, p *procs) (wire.Gateway, error) {
		return floor.PerLane(p.dir), nil
	}}
}

func floorHTTPPeer(gateway string) peer {
	return peer{start: func(ctx context.Context, p *procs) (wire.Gateway, error) {
		if err := p.start(p.command(nil, gateway)); err != nil {
			return nil, err
		}
		return wire.Client{}, healthy(ctx, "http://"+wire.GatewayAddr+"/healthz")
	}}
}
