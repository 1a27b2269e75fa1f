package main

import (
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/inturn-gateway/inturn/channels/describe"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/client"
)

// tailPoll is how often tail asks for the output.
const tailPoll = time.Second

func newTailCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "tail REF",
		Short: "Print a command's output as it comes",
		Long: `Print what a ticket's command has put out so far, and then each further line, until the ticket is
final or unknown. It exits as wait does. Stopping it does not stop the command.

With --json it prints the ticket, on one line, each time that there is more.`,
		Example: `  inturn tail db-migrations:7`,
		Args:    cobra.ExactArgs(1),
		RunE: withClient(func(cmd *cobra.Command, gateway *client.Client, args []string) error {
			printer := tailPrinter{cmd: cmd}
			for wait := time.Duration(0); ; wait = tailPoll {
				next := time.After(followPause) // a gateway that is shutting down answers at once
				ticket, err := gateway.TicketWithOutput(cmd.Context(), args[0], wait)
				if err != nil {
					return err
				}
				if err := printer.print(ticket); err != nil {
					return err
				}
				if ticket.State.Settled() {
					return conclude(cmd, ticket, false)
				}
				<-next
			}
		}),
	}
}

// tailPrinter prints what is new of a ticket's output.
type tailPrinter struct {
	cmd            *cobra.Command
	stdout, stderr growingText
	saidFull       bool
}

func (p *tailPrinter) print(ticket api.Ticket) error {
	result, settled := ticket.Output, ticket.State.Settled()
	if settled {
		result = ticket.Result
	}
	var stdout, stderr []byte
	if result != nil {
		stdout, stderr = describe.Output(result)
	}
	stdout, stderr = p.stdout.added(stdout), p.stderr.added(stderr)
	if wantsJSON(p.cmd) {
		if settled || len(stdout)+len(stderr) > 0 {
			return printJSON(p.cmd, ticket)
		}
		return nil
	}
	err := errors.Join(writeAnswer(p.cmd.OutOrStdout(), stdout), writeAnswer(p.cmd.ErrOrStderr(), stderr))
	if ticket.Output != nil && ticket.Output.Truncated && !p.saidFull {
		p.saidFull = true
		printStatus(p.cmd, "%s is still running, but its output has reached limits.result_bytes, and the rest is dropped.", ticket.Ref)
	}
	return err
}

// growingText is an output that is read again and again from its start.
type growingText struct {
	seen []byte
}

// added returns what text has beyond the part that it shares with the longest reading before it.
func (g *growingText) added(text []byte) []byte {
	shared := 0
	for shared < min(len(text), len(g.seen)) && text[shared] == g.seen[shared] {
		shared++
	}
	if shared < len(text) {
		g.seen = text
	}
	return text[shared:]
}
