package postgres

import (
	"context"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/inturn-gateway/inturn/channels"
	"github.com/inturn-gateway/inturn/channels/evidence"
	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/api"
)

// client sends the calls of one target. Without a read_credential, reader is writer.
type client struct {
	writer, reader *role
	keys           *channels.Keyring
	resultBytes    int
}

// Send runs a call as one transaction. The outcome is empty if the answer to COMMIT was lost.
func (cl *client) Send(ctx context.Context, d channels.Dispatch) events.Evidence {
	call := new(api.SQL)
	switch err := json.Unmarshal(d.Call.Payload, call); {
	case err != nil:
		return evidence.Unsent(err)
	case call.Select != "":
		return cl.sendSelect(ctx, d, call)
	default:
		return cl.sendExecute(ctx, d, call)
	}
}

func (cl *client) sendSelect(ctx context.Context, d channels.Dispatch, call *api.SQL) events.Evidence {
	user := cl.reader
	if d.Probe { // only a user who may write can plan a write
		user = cl.writer
	}
	c, err := user.acquire(ctx, func(c *conn) error {
		c.socket.Begin(d.Permit)
		_, err := c.ask(query("begin read only"), settings(d))
		return err
	})
	if err != nil {
		return evidence.Unsent(cl.keys.Clean(err))
	}
	defer user.release(ctx, c)

	rows := cl.newTable()
	if err := c.within(ctx, func(c *conn) error { return c.read(call.Select, call.Args, rows) }); err != nil {
		return events.Evidence{Outcome: events.Failed, Detail: evidence.Brief(cl.explain(ctx, d, err))}
	}
	return events.Evidence{Outcome: events.Succeeded, Result: rows.result(nil)}
}

// sendExecute is sure of a failure for as long as it has not sent COMMIT, and it sends that only once
// the log holds the receipt with which [client.Poll] can ask what came of it.
func (cl *client) sendExecute(ctx context.Context, d channels.Dispatch, call *api.SQL) events.Evidence {
	var before counts
	c, err := cl.writer.acquire(ctx, func(c *conn) error {
		c.socket.Begin(d.Permit)
		answers, err := c.ask(query("begin"), settings(d), query(countSQL))
		if err == nil {
			before, err = parseCounts(answers[2].Rows)
		}
		return err
	})
	if err != nil {
		return evidence.Unsent(cl.keys.Clean(err))
	}
	defer cl.writer.release(ctx, c)

	var committing events.Evidence
	err = c.within(ctx, func(c *conn) error {
		rows := cl.newTable()
		changed, r, err := c.write(call, before, rows)
		if err != nil {
			return err
		}
		committing = events.Evidence{Poll: &events.Poll{Path: string(r), Status: "committing"}, Result: rows.result(&changed)}
		if err := d.Record(committing); err != nil {
			return fmt.Errorf("record the transaction's id: %w", err)
		}
		return nil
	})
	if err != nil {
		return rolledBack(cl.explain(ctx, d, err))
	}

	err = c.within(ctx, func(c *conn) error {
		_, err := c.ask(query("commit"))
		return err
	})
	committing.Result = nil // It is recorded.
	switch _, refused := errors.AsType[*pgconn.PgError](err); {
	case err == nil:
		committing.Outcome, committing.Poll = events.Succeeded, &events.Poll{Path: committing.Poll.Path, Status: "committed"}
	case refused && !c.pg.IsClosed():
		e := rolledBack("at COMMIT: " + cl.explain(ctx, d, err))
		e.Poll = &events.Poll{Path: committing.Poll.Path, Status: "aborted"}
		return e
	default:
		committing.Detail = evidence.Brief("asking the database whether it committed: " + cl.explain(ctx, d, err))
	}
	return committing
}

func rolledBack(why string) events.Evidence {
	return events.Evidence{Outcome: events.Failed, Detail: evidence.Brief("rolled back: " + why), Result: nothingChanged()}
}

func nothingChanged() *events.Result { return new(table).result(new(int64)) }

// Poll asks what became of a transaction whose COMMIT got no answer. It has a connection of its own,
// since the calls that fill the others may be waiting for that transaction's locks.
func (cl *client) Poll(ctx context.Context, d channels.Dispatch, path string) (e events.Evidence) {
	c, err := cl.writer.connect(ctx)
	if err == nil {
		defer c.Close()
		err = c.within(ctx, func(c *conn) (err error) {
			e, err = c.settle(receipt(path))
			return err
		})
		c.socket.End()
	}
	if err != nil {
		return events.Evidence{Detail: evidence.Brief("the database could not be asked whether it committed: " + cl.explain(ctx, d, err))}
	}
	if e.Outcome == events.Failed {
		e.Result = nothingChanged()
	}
	return e
}

// Check logs in as each user, and refuses a reader whom a read-only transaction does not restrain.
func (cl *client) Check(ctx context.Context) error {
	c, err := cl.writer.connect(ctx)
	if err != nil {
		return cl.keys.Clean(err)
	}
	c.Close()
	if cl.reader == cl.writer {
		return nil
	}
	if user := cl.reader.address.user; user == cl.writer.address.user {
		return fmt.Errorf("%s both reads and writes, so a select could end the sessions that write; give read_credential a user of its own", user)
	}
	if c, err = cl.reader.connect(ctx); err != nil {
		return cl.keys.Clean(err)
	}
	defer c.Close()
	return cl.keys.Clean(c.within(ctx, func(c *conn) error {
		answers, err := c.ask(query("select pg_has_role('pg_signal_backend', 'member')"))
		if err == nil && firstValue(answers[0]) == "t" {
			err = fmt.Errorf("the reader %s is a superuser or in pg_signal_backend, so a select could end other sessions; "+
				"give read_credential a user who can only read", cl.reader.address.user)
		}
		return err
	}))
}

// Close drops the idle connections.
func (cl *client) Close() {
	cl.writer.idle.Close()
	cl.reader.idle.Close()
}

func (cl *client) newTable() *table {
	return &table{secrets: cl.keys.Redactor(), limit: cl.resultBytes}
}

// explain says why a transaction did not go on, with all that the database said and without secrets.
func (cl *client) explain(ctx context.Context, d channels.Dispatch, err error) string {
	text := err.Error()
	if said, ok := errors.AsType[*pgconn.PgError](err); ok {
		for _, more := range []string{said.Detail, said.Hint} {
			if more != "" {
				text += "; " + more
			}
		}
	} else if _, ok := errors.AsType[*pgproto3.ExceededMaxBodyLenErr](err); ok {
		text = fmt.Sprintf("the database returned a row above %d MiB; return fewer columns", maxRowBytes>>20)
	} else {
		text = evidence.Interruption(ctx, d.Policy, err)
	}
	return cl.keys.Redactor().AnyCase(text)
}
