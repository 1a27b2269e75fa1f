package postgres

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/inturn-gateway/inturn/channels"
	"github.com/inturn-gateway/inturn/lanes/api"
)

// settingsSQL tells the database of the ticket, and has it end the transaction by itself should the
// gateway vanish. A shorter timeout that the role already has is kept. The query also takes the
// transaction's snapshot, after which a read-only transaction cannot be made to write.
const settingsSQL = `select set_config('inturn.lane', $1, true), set_config('inturn.ticket', $2, true),
	set_config('inturn.attempt', $3, true), set_config('application_name', 'inturn ' || $1 || ':' || $2, true),
	set_config('statement_timeout', least($4::bigint, 2147483647,
		nullif(1000 * extract(epoch from current_setting('statement_timeout')::interval), 0))::bigint::text, true),
	set_config('idle_in_transaction_session_timeout', '15s', true),
	case when version() !~* 'windows|msvc|mingw|visual' then set_config('client_connection_check_interval', '1s', true) end,
	set_config('extra_float_digits', '3', true)`

func settings(d channels.Dispatch) ownQuery {
	timeout := max(time.Duration(d.Policy.Timeout).Milliseconds(), 1)
	return query(settingsSQL, d.Lane, strconv.FormatUint(d.Ticket, 10), strconv.Itoa(d.Attempt), strconv.FormatInt(timeout, 10))
}

// read runs one statement in a transaction that is read-only and is never committed. It stops at
// the first row that does not fit, and leaves the connection busy with the rest.
func (c *conn) read(sql string, args []jsontext.Value, rows *table) error {
	err := c.run(sql, args, rows, false)
	if _, tooLarge := errors.AsType[*pgproto3.ExceededMaxBodyLenErr](err); tooLarge && rows.columns != nil {
		rows.truncated, err = true, nil
	}
	if err != nil || rows.truncated {
		return err
	}
	// A few writes, such as EXPLAIN ANALYZE CREATE TABLE AS, get past the database's own guard.
	answers, err := c.ask(query("select pg_catalog.pg_current_xact_id_if_assigned()"), query("rollback"))
	if err == nil && firstValue(answers[0]) != "" {
		err = errors.New("the statement began to write; send it as execute")
	}
	return err
}

// write runs the statements of a call and makes its transaction ready to commit.
func (c *conn) write(call *api.SQL, before counts, rows *table) (changed int64, r receipt, err error) {
	for i, sql := range call.Execute {
		if err := c.run(sql, call.Args, rows, true); err != nil {
			if len(call.Execute) > 1 {
				err = fmt.Errorf("statement %d of %d: %w", i+1, len(call.Execute), err)
			}
			return 0, r, err
		}
	}
	answers, err := c.ask(
		query("set constraints all immediate"), // Deferred triggers run now, and are counted.
		query("set transaction read only"),     // COMMIT runs held cursors, which could write uncounted.
		query("set local search_path = pg_catalog, pg_temp"),
		query(countSQL),
		query(receiptSQL),
	)
	if err != nil {
		return 0, r, err
	}
	after, err := parseCounts(answers[3].Rows)
	if err != nil {
		return 0, r, err
	}
	changed, schemaChanged := after.since(before)
	if call.MaxRows != nil {
		err = c.holdTo(*call.MaxRows, changed, schemaChanged)
	}
	return changed, receipt(firstValue(answers[4])), err
}

// run sends one of the agent's statements. The extended protocol takes no second one in the same text.
func (c *conn) run(sql string, args []jsontext.Value, rows *table, toTheEnd bool) error {
	values, types, err := c.bind(sql, args)
	if err != nil {
		return err
	}
	answer := c.pg.ExecParams(context.Background(), sql, values, types, nil, nil)
	if fields := answer.FieldDescriptions(); fields != nil {
		rows.reset(fields)
	}
	for answer.NextRow() {
		if !rows.add(answer.Values()) && !toTheEnd {
			return nil
		}
	}
	if _, err := answer.Close(); err != nil {
		return err
	}
	// With these changed, the database would read the next statement otherwise than the reviewer did.
	for _, name := range []string{"client_encoding", "standard_conforming_strings"} {
		if c.pg.ParameterStatus(name) != sessionSettings[name] {
			return fmt.Errorf("%s must stay %s", name, sessionSettings[name])
		}
	}
	return nil
}
