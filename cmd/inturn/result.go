package main

import (
	"errors"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/inturn-gateway/inturn/channels/describe"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/projections/text"
)

// printResult prints the ticket under --json, and otherwise the answer of a settled call.
func printResult(cmd *cobra.Command, ticket api.Ticket) error {
	if wantsJSON(cmd) {
		return printJSON(cmd, ticket)
	}
	result := ticket.Result
	if result == nil || !ticket.State.Settled() {
		return nil
	}
	stdout, stderr := describe.Output(result)
	return errors.Join(writeAnswer(cmd.OutOrStdout(), stdout), writeAnswer(cmd.ErrOrStderr(), stderr))
}

// writeAnswer gives a program the exact bytes, and a terminal only text.
func writeAnswer(w io.Writer, answer []byte) error {
	if len(answer) == 0 {
		return nil
	}
	if isTerminal(w) {
		answer = []byte(strings.TrimSuffix(text.Lines(string(answer)), "\n") + "\n")
	}
	_, err := w.Write(answer)
	return err
}

// conclude says on stderr where the ticket stands, and sets the exit status by that. A success is
// silent unless a wait was announced.
func conclude(cmd *cobra.Command, ticket api.Ticket, announced bool) error {
	truncated := ticket.Result != nil && ticket.Result.Truncated
	switch {
	case ticket.State.Unsent():
		printStatus(cmd, "%s", text.Summary(ticket))
		printStatus(cmd, "It stays open: `inturn wait %s` waits for it, and `inturn cancel %[1]s` stops it if it is still unsent.", ticket.Ref)
	case !ticket.State.Settled():
		printStatus(cmd, "%s", text.Summary(ticket))
		printStatus(cmd, "It is under way and cannot be stopped: `inturn wait %s` waits for its result.", ticket.Ref)
	case ticket.State != lanes.Succeeded || announced || truncated:
		printStatus(cmd, "%s", text.Summary(ticket))
	}
	if ticket.Result != nil && ticket.Result.Redacted {
		printStatus(cmd, "The answer is redacted: a marker stands where a secret was. Do not write it back.")
	}

	switch ticket.State {
	case lanes.Succeeded:
		return nil
	case lanes.Failed:
		return exitWith(exitFailed, nil)
	case lanes.Rejected, lanes.Expired, lanes.Cancelled:
		return exitWith(exitNotSent, nil)
	case lanes.Unknown, lanes.Abandoned:
		return exitWith(exitUnknown, nil)
	}
	if cmd.Context().Err() != nil {
		return exitWith(exitInterrupted, nil)
	}
	return exitWith(exitOpen, nil)
}
