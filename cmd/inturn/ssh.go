package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/inturn-gateway/inturn/channels/ssh/shell"
)

func newSSHCommand() *cobra.Command {
	cmd := addWaitFlag(newSSHCall(submit))
	cmd.Long = `Ask for a command on an SSH target, wait for its turn and print its output.

One argument after -- is the command, byte for byte. Several are quoted, so that each arrives as one
word. Stdin is read only with -i. The remote exit status is on stderr and in --json.

` + cmd.Long
	cmd.Example = `  inturn ssh web1 -- systemctl restart api
  inturn ssh web1 -- 'journalctl -u api | tail -n 20'
  inturn ssh web1 -i -- tee /etc/motd < motd`
	return cmd
}

func newSSHCall(handle requestHandler) *cobra.Command {
	var flags requestFlags
	cmd := &cobra.Command{
		Use:                   "ssh TARGET [flags] -- COMMAND...",
		Short:                 "Run a command on an SSH target",
		DisableFlagsInUseLine: true,
		ValidArgsFunction:     completeTargets("ssh"),
		Args: func(cmd *cobra.Command, args []string) error {
			if cmd.ArgsLenAtDash() != 1 || len(args) < 2 {
				return errors.New("name the target, then --, then the command")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			request, err := flags.build(cmd)
			if err != nil {
				return err
			}
			request.Target, request.Command = args[0], commandLine(args[1:])
			return handle(cmd, request)
		},
	}
	flags.addCommon(cmd)
	flags.addSSH(cmd)
	return cmd
}

// commandLine is a single argument as it is, or several as the words of a POSIX shell.
func commandLine(args []string) string {
	if len(args) == 1 {
		return args[0]
	}
	return shell.Quote(args)
}
