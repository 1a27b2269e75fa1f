package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/inturn-gateway/inturn/lanes/client"
)

const exitCannotRun = 127 // as in a shell

func newSessionCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "session -- COMMAND [ARGUMENT...]",
		Short: "Run an agent so that all its calls share one session",
		Long: `Run a command with a new INTURN_SESSION, and end that session and its grants when the command exits.
Use it for an agent that starts a new shell for each call, and would otherwise get a new session each time.
The exit status is the command's, or 127 if it cannot be started.`,
		Example: "  inturn session -- ./agent --task release",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			options := ownSession("session")
			gateway, err := connect("inturn-cli", options)
			if err != nil {
				return err
			}
			defer endSession(cmd, gateway)
			agent := exec.Command(args[0], args[1:]...)
			agent.Stdin, agent.Stdout, agent.Stderr = cmd.InOrStdin(), cmd.OutOrStdout(), cmd.ErrOrStderr()
			agent.Env = append(os.Environ(), "INTURN_SESSION="+options.Session, fmt.Sprint(sessionPIDVariable, "=", os.Getpid()))
			return supervise(agent)
		},
	}
	cmd.Flags().SetInterspersed(false)
	return cmd
}

// ownSession is the environment's options with a new session that belongs to this process.
func ownSession(kind string) client.Options {
	options := client.FromEnv()
	options.Session = kind + "-" + strings.ToLower(rand.Text())
	options.Process = describeProcess(os.Getpid())
	return options
}

func endSession(cmd *cobra.Command, gateway *client.Client) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(cmd.Context()), 2*time.Second)
	defer cancel()
	if err := gateway.EndSession(ctx); err != nil {
		printStatus(cmd, "inturn: the session's end was not recorded: %v", err)
	}
}

// supervise runs a child, passes signals on to it and exits as it did.
func supervise(child *exec.Cmd) error {
	signals := make(chan os.Signal, 4)
	signal.Notify(signals, os.Interrupt, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGHUP)
	defer signal.Stop(signals)
	if err := child.Start(); err != nil {
		return exitWith(exitCannotRun, err)
	}
	ended := make(chan error, 1)
	go func() { ended <- child.Wait() }()
	for {
		select {
		case received := <-signals:
			fromKeyboard := isTerminal(child.Stdin) && (received == os.Interrupt || received == syscall.SIGQUIT)
			if !fromKeyboard { // which reached the child too
				_ = child.Process.Signal(received) // it fails only if the child has ended
			}
		case err := <-ended:
			exit, ok := errors.AsType[*exec.ExitError](err)
			if !ok {
				return err
			}
			if status := exit.Sys().(syscall.WaitStatus); status.Signaled() {
				return exitWith(128+int(status.Signal()), nil)
			}
			return exitWith(exit.ExitCode(), nil)
		}
	}
}
