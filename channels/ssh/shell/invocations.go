package shell

import (
	"errors"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/inturn-gateway/inturn/channels/pattern"
)

// These bound the work of expanding braces: in one word, and in a whole line.
const (
	maxBraces        = 16
	maxExpandedBytes = 256 << 10
)

var errTooManyWords = errors.New("its braces expand to too many words")

// wrappers are programs that run their arguments as a command.
var wrappers = []string{
	"bash", "builtin", "busybox", "chroot", "command", "dash", "doas", "env", "eval", "exec", "flock", "ionice", "nice",
	"nohup", "runuser", "setsid", "sh", "stdbuf", "su", "sudo", "systemd-run", "time", "timeout", "watch", "xargs", "zsh",
}

// IsWrapper reports whether a program runs its arguments as a command, as sudo does.
func IsWrapper(program string) bool { return slices.Contains(wrappers, program) }

// unwrap returns words from start on, as a command of their own.
func unwrap(words []pattern.Word, start int) []pattern.Word {
	inner := slices.Clone(words[start:])
	inner[0].Loose = commandWord(inner[0].Text, true).Loose
	return inner
}

// Invocations lists what a script visibly runs: each simple command, wherever it stands, and what
// each wrapper may run in turn. With an error, it returns those that it found before.
func Invocations(script *syntax.File) ([][]pattern.Word, error) {
	var found invocations
	err := found.addScript(script, 0)
	return found.commands, err
}

type invocations struct {
	commands      [][]pattern.Word
	expandedBytes uint
}

func (v *invocations) addScript(file *syntax.File, depth int) error {
	for node := range syntax.Preorder(file) {
		call, ok := node.(*syntax.CallExpr)
		if !ok {
			continue
		}
		args, err := v.expandBraces(call.Args)
		if err == nil && len(args) > 0 {
			words, _ := Words(args)
			err = v.addCommand(words, depth)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (v *invocations) addCommand(words []pattern.Word, depth int) error {
	const deepest, furthest = 2, 12 // of scripts within scripts; of a wrapped program from its wrapper
	v.commands = append(v.commands, words)
	for i := 1; i < min(len(words), furthest) && IsWrapper(words[0].Loose); i++ {
		v.commands = append(v.commands, unwrap(words, i))
		if depth == deepest || !strings.ContainsFunc(words[i].Text, needsQuotes) {
			continue
		}
		if script, err := Parse(words[i].Text); err == nil {
			if err := v.addScript(script, depth+1); err != nil {
				return err
			}
		}
	}
	return nil
}

// expandBraces turns a{b,c} into ab and ac, as bash and zsh do.
func (v *invocations) expandBraces(args []*syntax.Word) ([]*syntax.Word, error) {
	var all []*syntax.Word
	for _, arg := range args {
		split := *arg // SplitBraces changes its word, and the script is still being walked.
		if !syntax.SplitBraces(&split) {
			all = append(all, arg)
			continue
		}
		if bareBraces(arg) > maxBraces {
			return nil, errTooManyWords
		}
		for expanded, err := range expand.BracesSeq(nil, &split) {
			if v.expandedBytes += arg.End().Offset() - arg.Pos().Offset(); err != nil || v.expandedBytes > maxExpandedBytes {
				return nil, errTooManyWords
			}
			if text, _ := unquote(expanded.Parts, false); text != "" { // The shell drops an empty one.
				all = append(all, expanded)
			}
		}
	}
	return all, nil
}

func bareBraces(arg *syntax.Word) (n int) {
	for _, part := range arg.Parts {
		if bare, ok := part.(*syntax.Lit); ok {
			n += strings.Count(bare.Value, "{")
		}
	}
	return n
}
