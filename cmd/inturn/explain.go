package main

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/inturn-gateway/inturn/cmd/internal/explain"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/config"
	"github.com/inturn-gateway/inturn/lanes/routing"
)

func newExplainCommand() *cobra.Command {
	var path *string
	origin := routing.Origin{Time: time.Now()}
	handle := func(cmd *cobra.Command, request *api.Request) error {
		cfg, err := config.Inspect(*path)
		if err != nil {
			return exitWith(exitUsage, err)
		}
		explanation, err := explain.Request(cfg, request, origin)
		if err != nil {
			return err
		}
		if wantsJSON(cmd) {
			return printJSON(cmd, explanation)
		}
		_, err = fmt.Fprint(cmd.OutOrStdout(), explanation)
		return err
	}

	cmd := newHTTPCall(handle)
	cmd.Use = "explain TARGET METHOD PATH"
	cmd.Short = "Show the action, lane and approval that a call would get, and why"
	cmd.Long = cmd.Short + `.

It takes the arguments of inturn http, ssh, sql and run. It needs no gateway and no secret, and sends nothing.
It exits 0 for a call that would take a ticket or be denied, and 2 for one that is malformed.`
	cmd.Example = `  inturn explain docs PATCH /documents/7
  inturn explain http docs POST /v1/refunds --form customer=cus_1
  inturn explain ssh web1 -- systemctl restart api
  inturn explain sql db 'delete from carts'
  inturn explain tool files write_file -d '{"path": "a.txt"}'
  inturn explain run restart unit=api`
	cmd.AddCommand(newCallCommands(handle)...)
	path = addConfigFlag(cmd)
	cmd.PersistentFlags().StringVar(&origin.Caller, "caller", "", "the `AGENT` that conditions see as the caller")
	cmd.PersistentFlags().TimeVar(&origin.Time, "at", origin.Time, []string{time.RFC3339}, "the `TIME` that conditions see, such as 2027-01-08T18:00:00+01:00")
	cmd.Flag("at").DefValue = "now"
	return cmd
}
