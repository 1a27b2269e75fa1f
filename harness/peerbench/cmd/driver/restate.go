package main

import (
	"context"

	"github.com/inturn-gateway/inturn/harness/peerbench/internal/wire"
)

const (
	restateIngress = "http://127.0.0.1:8080"
	restateAdmin   = "http://127.0.0.1:9070"
)

// restateTuning suits two cores. It leaves durability as it is.
var restateTuning = []string{
	"RESTATE_DEFAULT_NUM_PARTITIONS=1",
	"RESTATE_BIFROST__DEFAULT_PROVIDER=local",
	"RESTATE_LOG_FILTER=warn",
	"RESTATE_DISABLE_PROMETHEUS=true",
	"RESTATE_ROCKSDB_DISABLE_STATISTICS=true",
	"RESTATE_ROCKSDB_PERF_LEVEL=disable",
}

func restatePeer(server, service string, tuning []string) peer {
	return peer{files: []string{server, service}, start: func(ctx context.Context, p *procs) (wire.Gateway, error) {
		env := append([]string{"DO_NOT_TRACK=1", "RESTATE_DISABLE_TELEMETRY=true"}, tuning...)
		err := p.start(p.command(nil, service), p.command(env, server, "--no-logo", "--node-name", "bench",
			"--listen-mode", "tcp", "--bind-ip", "127.0.0.1", "--advertised-host", "127.0.0.1"))
		if err != nil {
			return nil, err
		}
		deployment := map[string]string{"uri": "http://" + wire.GatewayAddr}
		err = eventually(ctx, func() error {
			return wire.Do(ctx, "POST", restateAdmin+"/deployments", "", deployment, nil)
		})
		if err != nil {
			return nil, err
		}
		return restate{}, healthy(ctx, restateIngress+"/restate/health")
	}}
}

// restate speaks to the server's own HTTP ingress. A ref is an invocation id.
type restate struct{}

func (restate) Call(ctx context.Context, c wire.Call) (status int, err error) {
	err = wire.Do(ctx, "POST", restateIngress+"/Lane/"+c.Lane+"/Call", "", c, &status)
	return status, err
}

func (restate) Submit(ctx context.Context, c wire.Call) (string, error) {
	var sent struct{ InvocationID string }
	err := wire.Do(ctx, "POST", restateIngress+"/Lane/"+c.Lane+"/Call/send", "", c, &sent)
	return sent.InvocationID, err
}

func (restate) Approve(ctx context.Context, _, ref string) error {
	return wire.Do(ctx, "POST", restateIngress+"/Approval/"+ref+"/Approve/send", "", nil, nil)
}

func (restate) Wait(ctx context.Context, _, ref string) (status int, err error) {
	err = wire.Do(ctx, "GET", restateIngress+"/restate/invocation/"+ref+"/attach", "", nil, &status)
	return status, err
}
