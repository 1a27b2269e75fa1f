package postgres_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/inturn-gateway/inturn/channels"
	"github.com/inturn-gateway/inturn/channels/postgres"
	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/harness/channeltest"
	"github.com/inturn-gateway/inturn/harness/rig"
	"github.com/inturn-gateway/inturn/harness/rig/pgtest"
	"github.com/inturn-gateway/inturn/lanes/api"
)

func TestMain(m *testing.M) {
	defer pgtest.Stop()
	m.Run()
}

const (
	resultBytes = 4096
	// othersAtWork counts the gateway's connections that are in a statement or a transaction.
	othersAtWork = "select count(*) from pg_stat_activity where datname = current_database() and application_name like 'inturn%' and state <> 'idle'"
)

// fixture sends requests to a database of its own, as the gateway would.
type fixture struct {
	*channeltest.Fixture
	t      testing.TB
	db     *pgtest.Database
	link   *pgtest.Link
	reader string // the user of read_credential, if there is one

	timeout        time.Duration
	permit, record func() error
	dispatch       channels.Dispatch // the last one
	last           events.Evidence   // with the result that was recorded before it, if it has none
}

func withoutReader(f *fixture) { f.reader = "" }

func throughLink(f *fixture) { f.link = f.db.Link() }

func newFixture(t testing.TB, schema string, options ...func(*fixture)) *fixture {
	f := &fixture{t: t, db: pgtest.New(t, schema), reader: pgtest.Reader, record: func() error { return nil }}
	for _, option := range options {
		option(f)
	}
	f.reconnect()
	return f
}

// reconnect forgets all connections, as a restart does.
func (f *fixture) reconnect() {
	url := f.db.URL()
	if f.link != nil {
		url = f.link.URL()
	}
	keys := fmt.Sprintf("postgres: %q, credential: {password: {vault: writer}}", url)
	if f.reader != "" {
		keys += ", read_credential: {user: " + f.reader + ", password: {vault: reader}}"
	}
	f.Fixture = channeltest.New(f.t, keys, fmt.Sprintf("limits: {result_bytes: %d}", resultBytes))
	f.Vault.Store("writer", pgtest.WriterPassword)
	f.Vault.Store("reader", pgtest.ReaderPassword)
}

func (f *fixture) send(format string, args ...any) events.Evidence {
	request := api.Request{Timeout: events.Duration(f.timeout)}
	channeltest.Check(json.Unmarshal(fmt.Appendf(nil, format, args...), &request))
	var recorded *events.Result
	f.dispatch = f.Route(request)
	f.dispatch.Permit = f.permit
	f.dispatch.Record = func(e events.Evidence) error {
		recorded = e.Result
		return f.record()
	}
	if f.last = f.Attempt(f.dispatch); f.last.Result == nil {
		f.last.Result = recorded
	}
	return f.last
}

func (f *fixture) poll(e events.Evidence) events.Evidence {
	return f.Poll(f.t.Context(), f.dispatch, e.Poll.Path)
}

// settled polls until there is an outcome.
func (f *fixture) settled(sent events.Evidence) (e events.Evidence) {
	f.t.Helper()
	if err := rig.Await(f.t.Context(), "an outcome", func() (bool, error) { e = f.poll(sent); return e.Outcome != "", nil }); err != nil {
		f.t.Fatalf("%v: %+v", err, e)
	}
	return e
}

// answer is a result with its rows as one text.
type answer struct {
	api.SQLResult
	Rows jsontext.Value
}

func (f *fixture) succeeds(format string, args ...any) answer {
	f.t.Helper()
	e := f.send(format, args...)
	if e.Outcome != events.Succeeded {
		f.t.Fatalf("%s: got %+v", fmt.Sprintf(format, args...), e)
	}
	shown := postgres.Channel{}.ShowResult(e.Result).SQLResult
	return answer{shown, channeltest.Must(json.Marshal(shown.Rows))}
}

func (f *fixture) fails(why, format string, args ...any) {
	f.t.Helper()
	if e := f.send(format, args...); e.Outcome != events.Failed || e.Unsent || !strings.Contains(e.Detail, why) {
		f.t.Errorf("%s: got %+v, want a failure with %q", fmt.Sprintf(format, args...), e, why)
	}
}
