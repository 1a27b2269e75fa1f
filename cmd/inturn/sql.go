package main

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"github.com/inturn-gateway/inturn/channels/postgres/statement"
	"github.com/inturn-gateway/inturn/lanes/api"
)

func newSQLCommand() *cobra.Command {
	cmd := addWaitFlag(newSQLCall(submit))
	cmd.Long = `Ask for SQL on a PostgreSQL target, wait for its turn and print the columns and each row as a line of JSON.

One statement that seems only to read is sent as a select, which cannot write. Anything else is sent as
an execute, with all its statements in one transaction. Each VALUE is the text of $1, $2 and so on.

` + cmd.Long
	cmd.Example = `  inturn sql db 'select name from users where id = $1' 7
  inturn sql db --max-rows 1 'update users set name = $2 where id = $1' --args '[7, null]'
  inturn sql db --execute 'select archive_orders()'
  inturn sql db -f migration.sql`
	return cmd
}

// sqlFlags are the flags that say what is sent with the SQL.
type sqlFlags struct {
	file, args          string
	maxRows             int64
	asSelect, asExecute bool
}

func newSQLCall(handle requestHandler) *cobra.Command {
	var common requestFlags
	var flags sqlFlags
	cmd := &cobra.Command{
		Use:               "sql TARGET SQL [VALUE...]",
		Short:             "Run SQL on a PostgreSQL target",
		Args:              cobra.MinimumNArgs(1),
		ValidArgsFunction: completeTargets("postgres"),
		RunE: func(cmd *cobra.Command, args []string) error {
			request, err := common.build(cmd)
			if err != nil {
				return err
			}
			request.Target = args[0]
			if request.SQL, err = flags.build(cmd, args[1:]); err != nil {
				return err
			}
			return handle(cmd, request)
		},
	}
	common.addCommon(cmd)
	cmd.Flags().Int64Var(&flags.maxRows, "max-rows", 0, "roll back if more than `N` rows change, cascades and triggers included")
	cmd.Flags().StringVar(&flags.args, "args", "", "the values as a `JSON` list, which may hold null, lists and objects")
	cmd.Flags().StringVarP(&flags.file, "file", "f", "", "read the SQL from `FILE`; - reads stdin")
	cmd.Flags().BoolVar(&flags.asSelect, "select", false, "send it as a select, whatever it looks like")
	cmd.Flags().BoolVar(&flags.asExecute, "execute", false, "send it as an execute, whatever it looks like")
	cmd.MarkFlagsMutuallyExclusive("select", "execute")
	return cmd
}

func (f *sqlFlags) build(cmd *cobra.Command, args []string) (call api.SQL, err error) {
	var script string
	if cmd.Flags().Changed("file") {
		text, err := readText(cmd, f.file, api.MaxBodyBytes)
		if err != nil {
			return call, err
		}
		script = string(text)
	} else if len(args) > 0 {
		script, args = args[0], args[1:]
	}
	if cmd.Flags().Changed("max-rows") {
		call.MaxRows = &f.maxRows
	}
	switch statements := statement.Split(script); {
	case len(statements) == 0:
		return call, usageErrorf("there is no SQL; give it after the target, or with --file")
	case f.asSelect || !f.asExecute && call.MaxRows == nil && statement.LooksLikeSelect(script):
		call.Select = script
	default:
		call.Execute = statements
	}
	call.Args, err = f.values(args)
	return call, err
}

func (f *sqlFlags) values(args []string) (values []jsontext.Value, _ error) {
	switch {
	case f.args != "" && len(args) > 0:
		return nil, usageErrorf("the values are given twice; keep --args, or those after the SQL")
	case f.args != "" && json.Unmarshal([]byte(f.args), &values) != nil:
		return nil, usageErrorf(`--args is not a JSON list; write one such as '[7, "Ada", null]'`)
	}
	for i, arg := range args {
		value, err := jsontext.AppendQuote(nil, arg)
		if err != nil {
			return nil, usageErrorf(`the value of $%d is not UTF-8; write bytes in hex, as in '\x00ff'`, i+1)
		}
		values = append(values, value)
	}
	return values, nil
}
