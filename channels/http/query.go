package http

import (
	"maps"
	"net/url"
	"strings"
)

// queryPattern holds the parameters that a call must give to match a route. A value that starts and
// ends with * stands for any that contains the text between them.
type queryPattern map[string]string

// maxMatchedParameters stays below the number past which some servers drop parameters.
const maxMatchedParameters = 100

// fits reports whether a query gives each parameter once, in a way that any server reads alike.
func (p queryPattern) fits(query string) bool {
	if len(p) == 0 {
		return true
	}
	given, err := url.ParseQuery(query)
	if err != nil || strings.Count(query, "&") >= maxMatchedParameters {
		return false
	}
	for name, want := range p {
		count := 0
		for other, values := range given {
			if fieldStem(other) == fieldStem(name) {
				count += len(values)
			}
		}
		text, partial := partOf(want)
		value := given.Get(name)
		if fits := value == text || partial && strings.Contains(value, text); count != 1 || !given.Has(name) || !fits {
			return false
		}
	}
	return true
}

func partOf(value string) (text string, partial bool) {
	if len(value) > 2 && value[0] == '*' && value[len(value)-1] == '*' {
		return value[1 : len(value)-1], true
	}
	return value, false
}

// covers reports whether every query that fits other fits p.
func (p queryPattern) covers(other queryPattern) bool {
	for name, value := range p {
		if given, ok := other[name]; !ok || given != value {
			return false
		}
	}
	return true
}

// fill adds the parameters that a request for a named action leaves out.
func (p queryPattern) fill(query map[string]string) map[string]string {
	if len(p) == 0 {
		return query
	}
	full := map[string]string{}
	for name, value := range p {
		full[name], _ = partOf(value)
	}
	maps.Copy(full, query)
	return full
}
