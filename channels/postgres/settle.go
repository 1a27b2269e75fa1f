package postgres

import (
	"strings"

	"github.com/inturn-gateway/inturn/events"
)

// receipt names a transaction: its id, a slash, and the run of the server that gave the id out.
//
// After a crash or a failover, an id that never reached the disk may be given out again, so its
// status counts only within one run. A run is known by the server's start and by the last reset of
// its statistics, since recovery from the crash of one backend changes only the second.
type receipt string

const (
	runSQL     = `concat_ws('-', extract(epoch from pg_postmaster_start_time()), (select extract(epoch from stats_reset) from pg_stat_archiver))`
	receiptSQL = `select pg_current_xact_id() || '/' || ` + runSQL
	statusSQL  = `select case when ` + runSQL + ` = $2 then pg_xact_status($1::xid8) else 'restarted' end`
	// endSQL ends a transaction that waits for a COMMIT which was lost on its way.
	endSQL = `select pg_terminate_backend(pid, 1000) from pg_stat_activity
		where backend_xid = $1::xid8::xid and state = 'idle in transaction' and usename = session_user and ` + runSQL + ` = $2`
)

// settle asks what became of a transaction. The outcome is empty while that is still open.
func (c *conn) settle(r receipt) (events.Evidence, error) {
	id, run, _ := strings.Cut(string(r), "/")
	answers, err := c.ask(query(statusSQL, id, run))
	if err == nil && firstValue(answers[0]) == "in progress" {
		_, _ = c.ask(query(endSQL, id, run)) // If this is not allowed, the idle timeout ends it.
		answers, err = c.ask(query(statusSQL, id, run))
	}
	if err != nil {
		return events.Evidence{}, err
	}
	const lost = "the answer to COMMIT was lost; "
	e := events.Evidence{Poll: &events.Poll{Path: string(r), Status: firstValue(answers[0])}}
	switch e.Poll.Status {
	case "committed":
		e.Outcome, e.Detail = events.Succeeded, lost+"the database says that transaction "+id+" was committed"
	case "aborted":
		e.Outcome, e.Detail = events.Failed, lost+"the database says that transaction "+id+" was rolled back"
	case "in progress":
		e.Detail = "transaction " + id + " is still committing"
	case "restarted":
		e.Outcome, e.Detail = events.Unknown, lost+"the database has restarted or failed over since, so "+id+" may be another transaction's id; look at the data"
	default:
		e.Outcome, e.Detail, e.Poll.Status = events.Unknown, lost+"the database has forgotten transaction "+id+"; look at the data", ""
	}
	return e, nil
}
