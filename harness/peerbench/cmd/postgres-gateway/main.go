// Command postgres-gateway is the gateway that a team would write on PostgreSQL: one process, one
// dispatcher a lane, one round trip a commit. It starts on an empty database and has no recovery.
package main

import (
	"context"
	_ "embed"
	"errors"
	"log"
	"os"
	"strconv"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/inturn-gateway/inturn/harness/peerbench/internal/wire"
)

//go:embed schema.sql
var schema string

// Each transition changes the ticket and adds its event in one statement.
const (
	acceptSQL = `
		WITH l AS (INSERT INTO lanes VALUES ($1, 1)
		           ON CONFLICT (lane) DO UPDATE SET last = lanes.last + 1 RETURNING lane, last),
		     t AS (INSERT INTO tickets SELECT lane, last, $2, $3 FROM l RETURNING lane, n)
		INSERT INTO events (lane, n, event) SELECT lane, n, 'accepted' FROM t RETURNING n`
	approveSQL = `
		WITH t AS (UPDATE tickets SET state = 'approved'
		           WHERE lane = $1 AND n = $2 AND state = 'pending' RETURNING lane, n)
		INSERT INTO events (lane, n, event) SELECT lane, n, 'approved' FROM t`
	dispatchSQL = `
		WITH t AS (UPDATE tickets SET state = 'dispatched'
		           WHERE lane = $1 AND n = $2 AND state = 'approved' RETURNING lane, n, request),
		     e AS (INSERT INTO events (lane, n, event) SELECT lane, n, 'dispatched' FROM t)
		SELECT request FROM t`
	outcomeSQL = `
		WITH t AS (UPDATE tickets SET state = $3, status = $4
		           WHERE lane = $1 AND n = $2 AND state = 'dispatched' RETURNING lane, n, state)
		INSERT INTO events (lane, n, event) SELECT lane, n, state FROM t`
)

type gateway struct {
	db    *pgxpool.Pool
	mu    sync.Mutex
	lanes map[string]*lane
}

// lane is what the process remembers so that nobody has to poll the database.
type lane struct {
	name    string
	wake    chan struct{}
	mu      sync.Mutex
	ready   map[int64]bool          // approved tickets that have not been sent
	done    int64                   // the last ticket with an outcome
	waiters map[int64]chan struct{} // closed when that ticket has one
}

func (g *gateway) lane(name string) *lane {
	g.mu.Lock()
	defer g.mu.Unlock()
	l := g.lanes[name]
	if l == nil {
		l = &lane{name: name, wake: make(chan struct{}, 1), ready: map[int64]bool{}, waiters: map[int64]chan struct{}{}}
		g.lanes[name] = l
		go func() { log.Printf("lane %s is held: %v", name, g.dispatch(context.Background(), l)) }()
	}
	return l
}

func (l *lane) markReady(n int64) {
	l.mu.Lock()
	l.ready[n] = true
	l.mu.Unlock()
	select {
	case l.wake <- struct{}{}:
	default:
	}
}

func (l *lane) takeReady(n int64) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	ready := l.ready[n]
	delete(l.ready, n)
	return ready
}

func (l *lane) finish(n int64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.done = n
	if ch := l.waiters[n]; ch != nil {
		close(ch)
		delete(l.waiters, n)
	}
}

func (l *lane) await(ctx context.Context, n int64) error {
	l.mu.Lock()
	if n <= l.done {
		l.mu.Unlock()
		return nil
	}
	if l.waiters[n] == nil {
		l.waiters[n] = make(chan struct{})
	}
	ch := l.waiters[n]
	l.mu.Unlock()
	select {
	case <-ch:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// dispatch sends a lane's calls in order until one has no known outcome. When the next call is
// ready, its 'dispatched' shares a commit with the outcome of the one before.
func (g *gateway) dispatch(ctx context.Context, l *lane) error {
	var c wire.Call
	claimed := false
	for n := int64(1); ; n++ {
		if !claimed {
			for !l.takeReady(n) {
				<-l.wake
			}
			if err := g.db.QueryRow(ctx, dispatchSQL, l.name, n).Scan(&c); err != nil {
				return err
			}
		}
		status, sendErr := wire.Send(ctx, c)
		state := "succeeded"
		if sendErr != nil {
			state = "unknown"
		}
		var batch pgx.Batch // one transaction
		batch.Queue(outcomeSQL, l.name, n, state, status)
		if claimed = sendErr == nil && l.takeReady(n+1); claimed {
			batch.Queue(dispatchSQL, l.name, n+1).QueryRow(func(row pgx.Row) error { return row.Scan(&c) })
		}
		if err := g.db.SendBatch(ctx, &batch).Close(); err != nil {
			return err
		}
		l.finish(n)
		if sendErr != nil {
			return sendErr
		}
	}
}

func (g *gateway) Submit(ctx context.Context, c wire.Call) (string, error) {
	state := "approved"
	if c.Ask {
		state = "pending"
	}
	var n int64
	if err := g.db.QueryRow(context.WithoutCancel(ctx), acceptSQL, c.Lane, state, c).Scan(&n); err != nil {
		return "", err
	}
	if !c.Ask {
		g.lane(c.Lane).markReady(n)
	}
	return strconv.FormatInt(n, 10), nil
}

func (g *gateway) Approve(ctx context.Context, lane, ref string) error {
	n, err := strconv.ParseInt(ref, 10, 64)
	if err != nil {
		return err
	}
	tag, err := g.db.Exec(context.WithoutCancel(ctx), approveSQL, lane, n)
	if err != nil {
		return err
	}
	if tag.RowsAffected() == 0 {
		return errors.New("the ticket is not pending")
	}
	g.lane(lane).markReady(n)
	return nil
}

func (g *gateway) Wait(ctx context.Context, lane, ref string) (status int, err error) {
	n, err := strconv.ParseInt(ref, 10, 64)
	if err != nil {
		return 0, err
	}
	if err := g.lane(lane).await(ctx, n); err != nil {
		return 0, err
	}
	err = g.db.QueryRow(ctx, `SELECT status FROM tickets WHERE lane = $1 AND n = $2`, lane, n).Scan(&status)
	return status, err
}

func (g *gateway) Call(ctx context.Context, c wire.Call) (int, error) {
	ref, err := g.Submit(ctx, c)
	if err != nil {
		return 0, err
	}
	return g.Wait(ctx, c.Lane, ref)
}

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: postgres-gateway DSN")
	}
	ctx := context.Background()
	db, err := pgxpool.New(ctx, os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	for db.Ping(ctx) != nil { // the server is starting too
		time.Sleep(10 * time.Millisecond)
	}
	if _, err := db.Exec(ctx, schema); err != nil {
		log.Fatal(err)
	}
	log.Fatal(wire.Serve(&gateway{db: db, lanes: map[string]*lane{}}))
}
