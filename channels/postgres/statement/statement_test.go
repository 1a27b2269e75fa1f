package statement

import (
	"slices"
	"strings"
	"testing"
)

func TestStatementsAreCheckedAsTheDatabaseReadsThem(t *testing.T) {
	for sql, want := range map[string]string{
		"update t set a = ';' -- ; commit":                                          "",
		`update "a;b" set c = E'\'; commit' /* ; */;;`:                              "",
		"update t set a = 'it''s; fine'":                                            "",
		"do $x$ begin commit; $$; end $x$":                                          "",
		"update t$a$ set b = 1":                                                     "",
		"create rule r as on delete to t do (notify a; notify b)":                   "",
		"create or replace function f(int) returns int begin atomic select $1; end": "",
		"prepare p as select 1":                                                     "",
		"COMMIT":                                                                    "controls the transaction",
		" ;; End":                                                                   "controls the transaction",
		"/* a /* b */ update */ commit and chain":                                   "controls the transaction",
		"-- a\rrollback":                                                            "controls the transaction",
		"\v\fabort":                                                                 "controls the transaction",
		"prepare/**/transaction 'x'":                                                "controls the transaction",
		"begin; update t set a = 1; commit":                                         "controls the transaction",
		"savepoint s":                                                               "controls the transaction",
		`update t set a = '\'; commit`:                                              "more than one",
		"update t$a$ set b = 1; select $a$":                                         "more than one",
		"copy t from stdin":                                                         "COPY",
		"Truncate t":                                                                "cannot be counted",
		"-- nothing\n;":                                                             "no SQL",
	} {
		if err := Parse(sql).CheckExecute(true); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", sql, err, want)
		}
	}
}

func TestAScriptIsSplitIntoStatements(t *testing.T) {
	want := []string{
		"-- first\r\nupdate t set a = ';'",
		"create function f() returns int begin atomic select case when true then 1 end; select 2; end",
		"do $$ begin perform 1; end $$",
	}
	if got := Split(strings.Join(want, ";\r\n\r\n") + ";; -- done"); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
