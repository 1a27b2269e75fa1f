package main

import (
	"errors"
	"fmt"
	"os"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/inturn-gateway/inturn/cmd/internal/peer"
	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/client"
)

// newClient returns a client for the gateway and the token that the environment names.
func newClient() (*client.Client, error) { return connect("inturn-cli", client.FromEnv()) }

// withClient gives a verb's work the environment's client.
func withClient(run func(*cobra.Command, *client.Client, []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		gateway, err := newClient()
		if err != nil {
			return err
		}
		return run(cmd, gateway, args)
	}
}

// sessionPIDVariable names the process that INTURN_SESSION lives as long as. The parent will not
// do: it is often a shell made for one call, and the gateway ends a session whose process is gone.
const sessionPIDVariable = "INTURN_SESSION_PID"

// newAgentClient is newClient with a session: INTURN_SESSION, or else the parent process.
func newAgentClient() (*client.Client, error) {
	options := client.FromEnv()
	if options.Session != "" {
		if pid, err := strconv.Atoi(os.Getenv(sessionPIDVariable)); err == nil {
			options.Process = describeProcess(pid)
		}
	} else if parent := describeProcess(os.Getppid()); parent != nil {
		options.Session = fmt.Sprintf("%s/%d/%d", parent.Host, parent.PID, parent.Started.UnixMilli())
		options.Process = parent
	}
	return connect("inturn-cli", options)
}

// describeProcess returns nil for a process that cannot be seen, such as one outside the container.
// A call then goes without it, and at worst cannot use a grant.
func describeProcess(pid int) *events.Process {
	process, err := peer.Describe(pid)
	if err != nil {
		return nil
	}
	return &process
}

// connect returns a client whose calls are recorded as made by the given program.
func connect(program string, options client.Options) (*client.Client, error) {
	if options.Token == "" {
		return nil, exitWith(exitRefused, errors.New("INTURN_TOKEN is not set; set it to a token from `inturn init`, `inturn token create` or `inturn login`"))
	}
	options.UserAgent = program + "/" + currentVersion()
	gateway, err := client.New(options)
	if err != nil {
		return nil, exitWith(exitUsage, err)
	}
	return gateway, nil
}
