package http

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/inturn-gateway/inturn/channels"
	"github.com/inturn-gateway/inturn/channels/pattern"
	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/config/yamlfile"
)

type untilKeys struct {
	Get       string          `json:"get" jsonschema:"Path to poll: a template with {header.Name}, {json.a.b} and the pattern's parameters."`
	Field     string          `json:"field" jsonschema:"Where the polled JSON holds the status, such as status.phase."`
	Succeeded yamlfile.List   `json:"succeeded"`
	Failed    yamlfile.List   `json:"failed,omitzero"`
	Every     events.Duration `json:"every,omitzero" jsonschema:"Default: 5s."`
	Timeout   events.Duration `json:"timeout,omitzero" jsonschema:"When the outcome becomes unknown. Default: 20m."`
}

func readUntil(at yamlfile.Pos, a *channels.Action, keys *untilKeys) *events.Until {
	get, err := pattern.ParseTemplate(keys.Get)
	if err != nil {
		at.In("get").Errorf("%v", err)
	} else if !strings.HasPrefix(keys.Get, "/") && !strings.HasPrefix(keys.Get, "{") {
		at.In("get").Errorf("polling stays on the target; start with / or with a field such as {header.Location}")
	}
	for _, part := range get {
		source, _, dotted := strings.Cut(part.Field, ".")
		if dotted && source != "header" && source != "json" || !dotted && part.Field != "" && !a.Binds(part.Field) {
			at.In("get").Errorf("unknown field {%s}; use {header.NAME}, {json.a.b} or a parameter of every pattern", part.Field)
		}
	}
	for _, status := range keys.Failed {
		if slices.Contains(keys.Succeeded, status) {
			at.In("failed").Errorf("%q is under succeeded too; keep it in one list", status)
		}
	}
	return &events.Until{
		Get: keys.Get, Field: keys.Field, Succeeded: keys.Succeeded, Failed: keys.Failed,
		Every:   cmp.Or(keys.Every, events.Duration(5*time.Second)),
		Timeout: cmp.Or(keys.Timeout, events.Duration(20*time.Minute)),
	}
}

// checkPoll refuses to poll a path, given from the root of the target's host, that lies outside the
// base URL or under a deny. A poll carries the credential, and no reviewer sees where it goes.
func (t *Target) checkPoll(fromRoot string) error {
	rest, under := strings.CutPrefix(fromRoot, strings.TrimRight(t.URL.EscapedPath(), "/"))
	if rest == "" || rest[0] == '?' {
		rest = "/" + rest
	}
	if !under || rest[0] != '/' {
		return fmt.Errorf("%s is not under the target's url %s", fromRoot, t.destination)
	}
	path, err := parsePath(rest, true)
	if err != nil {
		return fmt.Errorf("the path %s %w", fromRoot, err)
	}
	c := &parsedCall{Call: events.Call{Method: http.MethodGet, Path: rest}, requestPath: path, target: t}
	if denial, denied := errors.AsType[*channels.Denial](c.denial()); denied {
		return fmt.Errorf("the action %s denies %s", denial.Action, fromRoot)
	}
	return c.checkMethodOverride(&t.rules)
}
