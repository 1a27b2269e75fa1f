// Package pattern matches calls that are rows of words, such as the segments of a path or the
// arguments of a command, and ranks patterns from the most specific to the least.
package pattern

import (
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/inturn-gateway/inturn/channels"
)

// Pattern is one entry of an action's match. A channel embeds it, and adds what else its patterns say.
type Pattern struct {
	Text   string // as it was written
	Action *channels.Action
	Words  []Word
	// Rest lets more words follow. They are the parameter RestName, if that is set.
	Rest     bool
	RestName string
}

// Word is a parameter or else a literal.
type Word struct {
	Param string
	Text  string
	Loose string // Text, as the most forgiving target would read it
	// Expands marks a word of a call whose value only the target knows, such as $HOME.
	Expands bool
}

// Base returns p, which lets a [Table] reach it within the channel's own type.
func (p *Pattern) Base() *Pattern { return p }

var paramSyntax = regexp.MustCompile(`^\{([\pL_][\pL\d_]*)(\.\.\.)?\}$`)

// IsParam reports whether text is written as a parameter.
func IsParam(text string) bool { return paramSyntax.MatchString(text) }

// AddParam appends {name} or {name...}.
func (p *Pattern) AddParam(text string, last bool) error {
	parts := paramSyntax.FindStringSubmatch(text)
	switch {
	case parts == nil:
		return fmt.Errorf("has a bad parameter %s; write a whole word or segment as {name}, with letters, digits and _", text)
	case slices.Contains(p.Params(), parts[1]):
		return fmt.Errorf("has {%s} twice; rename one", parts[1])
	case parts[2] == "":
		p.Words = append(p.Words, Word{Param: parts[1]})
	case !last:
		return errors.New("goes on after {name...}, which takes all the rest; move it to the end")
	default:
		p.Rest, p.RestName = true, parts[1]
	}
	return nil
}

// Params lists the names of the parameters.
func (p *Pattern) Params() []string {
	var all []string
	for _, w := range p.Words {
		if w.Param != "" {
			all = append(all, w.Param)
		}
	}
	if p.RestName != "" {
		all = append(all, p.RestName)
	}
	return all
}

// ParamAt names the parameter that takes the word at index i, or is empty for a literal.
func (p *Pattern) ParamAt(i int) string {
	if i < len(p.Words) {
		return p.Words[i].Param
	}
	return p.RestName
}

// Starts reports whether words begin as the pattern does, letter for letter.
func (p *Pattern) Starts(words []Word) bool {
	return p.pairs(words, func(own, w Word) bool { return own.Param != "" || w.Param == "" && own.Text == w.Text })
}

// StartsLoosely reports whether a target might think so.
func (p *Pattern) StartsLoosely(words []Word) bool {
	return p.pairs(words, func(own, w Word) bool { return own.Param != "" || w.Param == "" && own.Loose == w.Loose })
}

func (p *Pattern) pairs(words []Word, agree func(own, w Word) bool) bool {
	if len(words) < len(p.Words) {
		return false
	}
	for i, own := range p.Words {
		if !agree(own, words[i]) {
			return false
		}
	}
	return true
}

// Admits reports whether a call may have n words.
func (p *Pattern) Admits(n int) bool { return n == len(p.Words) || p.Rest && n > len(p.Words) }

// CoversWords reports whether p matches every row of words that q does.
func (p *Pattern) CoversWords(q *Pattern) bool {
	return p.Starts(q.Words) && (p.Rest || !q.Rest) && p.Admits(len(q.Words))
}

// OverlapsWords reports whether some row of words matches both.
func (p *Pattern) OverlapsWords(q *Pattern) bool {
	if len(p.Words) > len(q.Words) {
		p, q = q, p
	}
	return p.Admits(len(q.Words)) && p.pairs(q.Words, func(a, b Word) bool { return a.Param != "" || b.Param != "" || a.Text == b.Text })
}

// Hit says that words, which start as the pattern does, fall under it. The function join makes one
// value of the words that {name...} takes.
func (p *Pattern) Hit(words []Word, join func([]Word) string) channels.Hit {
	hit := channels.Hit{Action: p.Action, Pattern: p.Text}
	for i, own := range p.Words {
		if own.Param != "" {
			hit.SetParam(own.Param, words[i].Text)
		}
	}
	if p.RestName != "" {
		hit.SetParam(p.RestName, join(words[len(p.Words):]))
	}
	return hit
}

// Texts returns the text of each word.
func Texts(words []Word) []string {
	texts := make([]string, len(words))
	for i, w := range words {
		texts[i] = w.Text
	}
	return texts
}
