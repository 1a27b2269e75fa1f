package shell

import (
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/inturn-gateway/inturn/channels/pattern"
)

// Whatever a word holds, it is read back as that one word once it has been quoted.
func FuzzQuote(f *testing.F) {
	f.Add("touch", "a b")
	f.Add("A=1", "'; rm -r $HOME #")
	f.Add("if", "=ls\n~")
	f.Fuzz(func(t *testing.T, program, argument string) {
		want := []string{program, argument}
		command := Quote(want)
		words, literal := LiteralWords(command)
		if literal && !slices.Equal(pattern.Texts(words), want) {
			t.Errorf("%s is read as %q", command, pattern.Texts(words))
		}
		plain := utf8.ValidString(command) && !strings.ContainsFunc(command, unicode.IsControl) && len(command) < maxShellNesting
		if _, err := Parse(command); plain && err != nil {
			t.Errorf("%s does not parse: %v", command, err)
		}
	})
}

// A denial looks at the invocations, so they include the command that a pattern would match.
func FuzzInvocations(f *testing.F) {
	for _, seed := range []string{`rm -r 'a b' c\ d`, `sudo sh -c 'touch f; {rm,ls} x' | env A=1 $'\x74ouch' "$(id)"`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, command string) {
		script, err := Parse(command)
		if err != nil {
			return
		}
		found, err := Invocations(script)
		words, literal := Words(SimpleCommand(command, script))
		isIt := func(invoked []pattern.Word) bool { return slices.Equal(pattern.Texts(invoked), pattern.Texts(words)) }
		if err == nil && literal && !slices.ContainsFunc(found, isIt) {
			t.Errorf("the invocations %v lack the command %v", found, words)
		}
	})
}
