package config

import (
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
)

// pattern describes paths or commands. Both are rows of words: a path's segments, or a command's
// arguments.
type pattern struct {
	text  string
	words []word
	// rest lets more words follow. They are the parameter restName, if that is set.
	rest     bool
	restName string

	method    string    // empty: any
	slash     bool      // the path ends in a slash
	operation operation // empty: any body

	command   bool
	allowDash []string // parameters that may look like options
}

// word is a parameter or else a literal.
type word struct {
	param string
	text  string
	loose string // text, as the most forgiving target would read it
	// expands marks a word of a command whose value only the host knows.
	expands bool
}

var paramSyntax = regexp.MustCompile(`^\{([\pL_][\pL\d_]*)(\.\.\.)?\}$`)

// addParam appends {name} or {name...}.
func (p *pattern) addParam(text string, last bool) error {
	parts := paramSyntax.FindStringSubmatch(text)
	switch {
	case parts == nil:
		return fmt.Errorf("has a bad parameter %s; write a whole word or segment as {name}, with letters, digits and _", text)
	case slices.Contains(p.params(), parts[1]):
		return fmt.Errorf("has {%s} twice; rename one", parts[1])
	case parts[2] == "":
		p.words = append(p.words, word{param: parts[1]})
	case !last:
		return errors.New("goes on after {name...}, which takes all the rest; move it to the end")
	default:
		p.rest, p.restName = true, parts[1]
	}
	return nil
}

func (p *pattern) params() []string {
	var all []string
	for _, w := range p.words {
		if w.param != "" {
			all = append(all, w.param)
		}
	}
	if p.restName != "" {
		all = append(all, p.restName)
	}
	return all
}

// paramAt names the parameter that takes the word at index i, or is empty for a literal.
func (p *pattern) paramAt(i int) string {
	if i < len(p.words) {
		return p.words[i].param
	}
	return p.restName
}

// starts reports whether words begin as the pattern does, letter for letter.
func (p *pattern) starts(words []word) bool {
	return p.pairs(words, func(own, w word) bool { return own.param != "" || w.param == "" && own.text == w.text })
}

// startsLoosely reports whether a target might think so.
func (p *pattern) startsLoosely(words []word) bool {
	return p.pairs(words, func(own, w word) bool { return own.param != "" || w.param == "" && own.loose == w.loose })
}

func (p *pattern) pairs(words []word, agree func(own, w word) bool) bool {
	if len(words) < len(p.words) {
		return false
	}
	for i, own := range p.words {
		if !agree(own, words[i]) {
			return false
		}
	}
	return true
}

// ends reports whether the pattern admits n words, with or without a slash after them.
func (p *pattern) ends(n int, slash bool) bool {
	if p.rest {
		return n > len(p.words) || n == len(p.words) && (slash || p.command)
	}
	return n == len(p.words) && slash == p.slash
}

func (p *pattern) takes(method string, op operation) bool {
	return (p.method == "" || p.method == method || p.method == http.MethodGet && method == http.MethodHead) &&
		(p.operation == "" || p.operation == op)
}

// covers reports whether p matches every call that q does.
func (p *pattern) covers(q *pattern) bool {
	return p.takes(q.method, q.operation) && p.starts(q.words) &&
		(p.rest || !q.rest) && p.ends(len(q.words), q.slash || q.rest)
}

// overlaps reports whether some call matches both.
func (p *pattern) overlaps(q *pattern) bool {
	if len(p.words) > len(q.words) || len(p.words) == len(q.words) && q.rest {
		p, q = q, p
	}
	return (p.takes(q.method, p.operation) || q.takes(p.method, q.operation)) &&
		(p.operation == "" || q.operation == "" || p.operation == q.operation) &&
		p.ends(len(q.words), q.slash || q.rest) && (p.rest || !q.rest) &&
		p.pairs(q.words, func(a, b word) bool { return a.param != "" || b.param != "" || a.text == b.text })
}

// bind returns the parameters' values in words, which the pattern matches.
func (p *pattern) bind(words []word) map[string]string {
	var values map[string]string
	set := func(name, value string) {
		if values == nil {
			values = map[string]string{}
		}
		values[name] = value
	}
	for i, own := range p.words {
		if own.param != "" {
			set(own.param, words[i].text)
		}
	}
	if p.restName != "" {
		set(p.restName, p.join(words[len(p.words):]))
	}
	return values
}

func (p *pattern) join(words []word) string {
	texts := make([]string, len(words))
	for i, w := range words {
		texts[i] = w.text
	}
	if p.command {
		return ShellLine(texts)
	}
	return strings.Join(texts, "/")
}
