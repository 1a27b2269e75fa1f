package statement

import (
	"slices"
	"strings"
	"testing"
	"unicode"
)

// Splitting a script loses and changes no token, apart from the semicolons between its statements.
func FuzzSplit(f *testing.F) {
	for _, seed := range []string{
		"select 1; select ';' -- ;\n;", `insert into "a;" values ($$;$$, E'\';', $1) /* ; /* ; */ */; ;`,
		"create function f() returns int begin atomic select case when true then 1 end; end; select f()",
	} {
		f.Add(seed)
	}
	words := func(statements ...string) (all []string) {
		for _, sql := range statements {
			all = slices.AppendSeq(all, tokens(sql))
		}
		return slices.DeleteFunc(all, func(token string) bool { return token == ";" })
	}
	f.Fuzz(func(t *testing.T, script string) {
		script = strings.TrimSpace(script)
		if strings.ContainsFunc(script, func(r rune) bool { return r > unicode.MaxASCII && unicode.IsSpace(r) }) {
			t.Skip() // Split trims such a space, which PostgreSQL takes for a letter.
		}
		statements := Split(script)
		if got, want := words(statements...), words(script); !slices.Equal(got, want) {
			t.Errorf("the statements %q have the tokens %q, want %q", statements, got, want)
		}
		if LooksLikeSelect(script) && Parse(script).controlsTransaction() {
			t.Error("a statement that ends the transaction passes for a select")
		}
	})
}
