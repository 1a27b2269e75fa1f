package http

import (
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/inturn-gateway/inturn/channels"
	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/config/yamlfile"
)

type dryRunKeys struct {
	Query map[string]string        `json:"query" jsonschema:"The query parameters that keep the target from writing, such as {dryRun: All}."`
	Only  map[string]yamlfile.List `json:"only,omitzero" jsonschema:"For a parameter of the patterns, the only values with which the target honours a dry run."`
}

func (keys *dryRunKeys) check(at yamlfile.Pos, a *channels.Action) {
	if len(keys.Query) == 0 || slices.Contains(slices.Collect(maps.Values(keys.Query)), "") {
		at.In("query").Errorf("without a parameter and its value the dry run would be the write itself; write it as in {dryRun: All}")
	}
	at.In("only").Known("parameter", slices.Sorted(maps.Keys(keys.Only)), a.ParamNames())
}

// of returns the dry run of a call. It gives none unless the agent has no way to make it a write, and
// then the remark says why if a reviewer would wonder.
func (keys *dryRunKeys) of(c probedCall) (_ *events.Call, remark string) {
	// Kubernetes, for one, takes the options of a DELETE from its body and ignores the query.
	if c.Method != http.MethodPost && c.Method != http.MethodPut && c.Method != http.MethodPatch {
		return nil, ""
	}
	for name, trusted := range keys.Only {
		if value, given := c.ticket.Policy.Params[name]; given && !slices.Contains(trusted, value) {
			return nil, "No dry run was made, since the configuration does not trust one for this " + name + "."
		}
	}
	query, err := url.ParseQuery(c.query)
	if err != nil {
		return nil, "No dry run was made, since the query can be read in more than one way."
	}
	names := slices.Collect(maps.Keys(keys.Query))
	isOwn := func(given string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return fieldStem(given) == fieldStem(name) })
	}
	maps.DeleteFunc(query, func(name string, _ []string) bool { return isOwn(name) })

	// Many servers merge the body's fields into the query's, whatever type the body claims.
	if hasFormField(string(c.Body), isOwn) || hasJSONMember(c.Body, isOwn) || hasPart(c.Body, isOwn) {
		return nil, "No dry run was made, since the body could override its parameter."
	}
	// The parameter comes first, since some servers drop what follows the first thousand.
	path := withoutQuery(c.Path) + "?" + strings.TrimSuffix(encodeForm(keys.Query)+"&"+query.Encode(), "&")
	headers := maps.Clone(c.Headers)
	delete(headers, "Accept") // the answer has to be in the form in which the resource was read
	return &events.Call{Method: c.Method, Path: path, Headers: headers, FixedHeaders: c.rules().headers, Body: c.Body}, ""
}

// fieldStem is what the most forgiving server makes of a field's name: the letters and digits of its
// first part, in lower case.
func fieldStem(name string) string {
	name = strings.TrimLeft(name, " \t[]")
	if end := strings.IndexAny(name, "\x00[]"); end >= 0 {
		name = name[:end]
	}
	return strings.ToLower(strings.ToUpper(strings.NewReplacer("_", "", "-", "", ".", "", " ", "").Replace(name)))
}
