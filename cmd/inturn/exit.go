package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/spf13/cobra"

	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/client"
	"github.com/inturn-gateway/inturn/projections/text"
)

const (
	exitFailed      = 1
	exitUsage       = 2
	exitOpen        = 3
	exitNotSent     = 4
	exitUnknown     = 5
	exitRefused     = 6
	exitUnavailable = 7
	exitInterrupted = 130
)

const exitCodesHelp = `Exit status:
  0    done; for a call, and for wait: the ticket succeeded
  1    the ticket, or the command, failed
  2    bad arguments or input; no ticket was taken
  3    the ticket is still open
  4    the ticket was rejected, expired or was cancelled; it was never sent
  5    the call was sent and its outcome is unknown; do not repeat it
  6    the gateway refused: no valid token, not allowed, not found, already decided, or over a limit
  7    the gateway did not answer, or cannot write its log
  130  interrupted; a ticket stays open`

// exitError ends the process with a status of its own. Without an err nothing more is printed.
type exitError struct {
	status int
	err    error
}

// exitWith returns an error that sets the exit status. Pass a nil err when all has been said.
func exitWith(status int, err error) error { return &exitError{status, err} }

// usageErrorf reports bad arguments or input.
func usageErrorf(format string, args ...any) error {
	return exitWith(exitUsage, fmt.Errorf(format, args...))
}

func (e *exitError) Error() string {
	if e.err == nil {
		return ""
	}
	return e.err.Error()
}

func (e *exitError) Unwrap() error { return e.err }

// execute runs the verb that the arguments name, reports its error and returns the exit status.
func execute(ctx context.Context, root *cobra.Command) int {
	understood := false
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		err := errors.Join(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups())
		understood = err == nil
		return err
	}
	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	if !understood {
		err = usageErrorf("%s\nUsage: %s\nSee: %s --help", strings.TrimSpace(err.Error()), cmd.UseLine(), cmd.CommandPath())
	}
	if message := err.Error(); message != "" {
		fmt.Fprintln(cmd.ErrOrStderr(), "inturn:", text.Lines(message))
	}
	if problem, ok := errors.AsType[*api.Problem](err); ok && wantsJSON(cmd) {
		_ = printJSON(cmd, problem) // stderr has it already
	}
	return exitStatus(ctx, err)
}

func exitStatus(ctx context.Context, err error) int {
	if exit, ok := errors.AsType[*exitError](err); ok {
		return exit.status
	}
	if ctx.Err() != nil {
		return exitInterrupted
	}
	if _, ok := errors.AsType[*client.ConnectionError](err); ok {
		return exitUnavailable
	}
	problem, ok := errors.AsType[*api.Problem](err)
	switch {
	case !ok:
		return exitFailed
	case problem.Status >= http.StatusInternalServerError:
		return exitUnavailable
	case problem.Status == http.StatusBadRequest, problem.Status == http.StatusUnprocessableEntity,
		problem.Status == http.StatusRequestEntityTooLarge:
		return exitUsage
	}
	return exitRefused
}
