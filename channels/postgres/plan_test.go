package postgres_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/harness/channeltest"
	"github.com/inturn-gateway/inturn/lanes/api"
)

func TestAPreviewPlansAndChangesNothing(t *testing.T) {
	f := newFixture(t, "create table items (id int primary key); insert into items values (1), (2)")
	planner := channeltest.New(t, fmt.Sprintf("postgres: %q, credential: {password: {vault: writer}}", f.db.URL()),
		"actions: {write: {target: t, match: execute, preview: {}}}")
	password, _ := f.Vault.Load("writer")
	planner.Vault.Store("writer", password)

	p := planner.Preview(api.Request{SQL: api.SQL{Args: []jsontext.Value{[]byte("1")}, Execute: api.Statements{
		"delete from items where id = $1", "drop table items", "with gone as (delete from items returning id) select * from gone", "update missing set a = 1",
	}}})
	for _, want := range []string{"-- statement 1\nDelete on items", "-- statement 2\n(this kind", "-- statement 3\nCTE Scan", "statement 4 could not be planned"} {
		if !strings.Contains(p.After+p.Error, want) || p.Basis != events.FromPlan || p.State != "" {
			t.Errorf("%q is missing from %+v", want, p)
		}
	}
	channeltest.WantEqual(t, "the rows", string(f.succeeds(`{"select": "select count(*) from items"}`).Rows), "[[2]]")
}
