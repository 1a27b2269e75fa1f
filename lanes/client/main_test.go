package client_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"testing"

	"github.com/inturn-gateway/inturn/harness/rig"
	"github.com/inturn-gateway/inturn/harness/rig/rigtest"
	"github.com/inturn-gateway/inturn/harness/target"
)

const exampleConfig = `
targets:
  docs: {url: %q}
actions:
  write-release: {target: docs, match: POST /write, lane: release-prod}
  write-note: {target: docs, match: "PUT /notes/{id}", lane: "note-{id}", approval: allow}
`

func TestMain(m *testing.M) {
	if err := withGateway(func() { m.Run() }); err != nil {
		log.Fatal(err)
	}
}

// withGateway gives the examples a running gateway, through the environment.
func withGateway(run func()) error {
	docs, err := target.StartHTTP()
	if err != nil {
		return err
	}
	defer docs.Close()
	docs.Handle(func(arrival target.Arrival) target.Answer { return target.Answer{Body: arrival.Body} })

	options := rig.Options{Config: fmt.Sprintf(exampleConfig, docs.URL)}
	if options.Binary, err = rigtest.Build(); err != nil {
		return err
	}
	if options.Dir, err = os.MkdirTemp("", "inturn"); err != nil {
		return err
	}
	defer os.RemoveAll(options.Dir)
	gateway, err := rig.New(options)
	if err != nil {
		return err
	}
	if err := gateway.Start(context.Background()); err != nil {
		return err
	}
	defer gateway.Kill()

	err = errors.Join(
		os.Setenv("INTURN_URL", gateway.URL),
		os.Setenv("INTURN_TOKEN", gateway.Token(rig.AgentA)),
		os.Setenv("REVIEWER_TOKEN", gateway.Token(rig.Reviewer)),
	)
	if err == nil {
		run()
	}
	return err
}
