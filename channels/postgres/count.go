package postgres

import (
	"errors"
	"fmt"
	"strconv"
)

// countSQL lists the tables in which this connection has inserted, updated or deleted rows: the
// table, how many, and whether it is one of PostgreSQL's catalogs. Unlike the count that a command
// reports, it includes cascades, triggers and writes inside WITH. Large objects count as data.
const countSQL = `select * from (
	select oid, pg_stat_get_xact_tuples_inserted(oid) + pg_stat_get_xact_tuples_updated(oid) + pg_stat_get_xact_tuples_deleted(oid) as n,
		relnamespace = 'pg_catalog'::regnamespace and relname !~ '^pg_largeobject'
	from pg_class where relkind in ('r', 'm') and relpersistence <> 't' offset 0
) changed where n > 0`

// uncountedSQL says why the counts may be short, if they may. It goes by the locks that the
// transaction holds, so it finds a TRUNCATE inside a function too. $1 says whether a catalog has
// changed; if none has, an exclusive lock comes from a mere LOCK. A table is new, and lost no rows
// but those counted, if its row type was made by this transaction.
const uncountedSQL = `select 'the database has track_counts off' where not current_setting('track_counts')::bool
union all
select case
	when c.oid is null then 'it drops or rewrites a table or an index'
	when l.mode = 'RowExclusiveLock' then 'it writes to the foreign table ' || c.oid::regclass
	else 'it truncates or alters the table ' || c.oid::regclass end
from pg_locks l left join pg_class c on c.oid = l.relation
where l.pid = pg_backend_pid() and l.locktype = 'relation' and (
	l.mode = 'RowExclusiveLock' and (c.oid is null or c.relkind = 'f')
	or l.mode = 'AccessExclusiveLock' and $1 and (c.oid is null or c.relkind in ('r', 'p', 'm', 'f') and not exists (
		select from pg_depend d
		where d.refclassid = 'pg_class'::regclass and d.refobjid = c.oid and d.classid = 'pg_type'::regclass
			and d.deptype = 'i' and d.xmin = pg_current_xact_id()::xid)))
order by 1 limit 1`

// counts is an answer to countSQL, by table. It may include earlier transactions of the connection.
type counts map[string]tableCount

type tableCount struct {
	rows      int64
	isCatalog bool
}

func parseCounts(rows [][][]byte) (counts, error) {
	c := make(counts, len(rows))
	for _, row := range rows {
		n, err := strconv.ParseInt(string(row[1]), 10, 64)
		if err != nil {
			return nil, fmt.Errorf("count the changed rows: %w", err)
		}
		c[string(row[0])] = tableCount{n, string(row[2]) == "t"}
	}
	return c, nil
}

// since compares table by table, so that one which has vanished takes nothing off the others.
func (c counts) since(before counts) (rows int64, schemaChanged bool) {
	for table, count := range c {
		switch n := count.rows - before[table].rows; {
		case n <= 0:
		case count.isCatalog:
			schemaChanged = true
		default:
			rows += n
		}
	}
	return rows, schemaChanged
}

// holdTo returns an error unless the transaction is known to have changed at most maxRows rows.
func (c *conn) holdTo(maxRows, rows int64, schemaChanged bool) error {
	if rows > maxRows {
		return fmt.Errorf("the transaction changed %s, cascades and triggers included, and max_rows is %d", rowsText(rows), maxRows)
	}
	answers, err := c.ask(query(uncountedSQL, strconv.FormatBool(schemaChanged)))
	if err != nil || len(answers[0].Rows) == 0 {
		return err
	}
	return errors.New("the transaction cannot be held to max_rows, because " + firstValue(answers[0]) +
		"; leave out max_rows, and the card will say that there is no limit")
}

func rowsText(n int64) string {
	if n == 1 {
		return "1 row"
	}
	return fmt.Sprintf("%d rows", n)
}
