package redact

import (
	"bytes"
	"errors"
	"regexp"
	"slices"
)

// longestMatch is the longest match of a pattern that is sure to be found wherever a text is divided.
const longestMatch = 8 << 10

// Pattern describes secrets whose values are not known, by the text around them on their line.
type Pattern struct{ expression *regexp.Regexp }

// ParsePattern reads a regular expression whose one group is the secret.
func ParsePattern(expression string) (Pattern, error) {
	compiled, err := regexp.Compile(expression)
	if err == nil && compiled.NumSubexp() != 1 {
		err = errors.New("it needs exactly one group in parentheses, which is the secret; write any other as (?:…)")
	}
	return Pattern{compiled}, err
}

// With returns a redactor that also replaces what the patterns find.
func (r *Redactor) With(patterns []Pattern) *Redactor {
	if len(patterns) == 0 {
		return r
	}
	both := *r
	both.patterns = patterns
	return &both
}

type span struct{ start, end int }

// matches returns the secrets that the patterns find and that start before limit, in the order of their starts.
func (r *Redactor) matches(text []byte, limit int) (found []span) {
	for _, p := range r.patterns {
		for _, match := range p.expression.FindAllSubmatchIndex(text, -1) {
			if secret := (span{match[2], match[3]}); secret.start < min(secret.end, limit) {
				found = append(found, secret)
			}
		}
	}
	slices.SortFunc(found, func(a, b span) int { return a.start - b.start })
	return found
}

// withOpenMatch widens the results of [Redactor.openEnd] for the patterns. It holds back the end of an
// unfinished line, and keeps what a match in the held text may start with.
func (r *Redactor) withOpenMatch(text []byte, open, held int) (_, _ int) {
	if len(r.patterns) == 0 {
		return open, held
	}
	held = min(held, reach(text, len(text)))
	return min(open, reach(text, held)), held
}

// reach returns the first place at which a match that goes on at end can have started.
func reach(text []byte, end int) int {
	start := max(0, end-longestMatch)
	return start + bytes.LastIndexByte(text[start:end], '\n') + 1
}
