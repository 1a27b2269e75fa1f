package config

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/inturn-gateway/inturn/events"
)

func (at place) until(a *Action, file *untilFile) *events.Until {
	get, err := parseTemplate(file.Get)
	if err != nil {
		at.in("get").errorf("%v", err)
	} else if !strings.HasPrefix(file.Get, "/") && !strings.HasPrefix(file.Get, "{") {
		at.in("get").errorf("polling stays on the target; start with / or with a field such as {header.Location}")
	}
	for _, part := range get {
		source, _, dotted := strings.Cut(part.field, ".")
		if dotted && source != "header" && source != "json" || !dotted && part.field != "" && !a.binds(part.field) {
			at.in("get").errorf("unknown field {%s}; use {header.NAME}, {json.a.b} or a parameter of every pattern", part.field)
		}
	}
	for _, status := range file.Failed {
		if slices.Contains(file.Succeeded, status) {
			at.in("failed").errorf("%q is under succeeded too; keep it in one list", status)
		}
	}
	return &events.Until{
		Get: file.Get, Field: file.Field, Succeeded: file.Succeeded, Failed: file.Failed,
		Every:   cmp.Or(file.Every, duration(5*time.Second)),
		Timeout: cmp.Or(file.Timeout, duration(20*time.Minute)),
	}
}

// CheckPoll refuses to poll a path, given from the root of the target's host, that lies outside the
// base URL or under a deny. A poll carries the credential, and no reviewer sees where it goes.
func (t *Target) CheckPoll(fromRoot string) error {
	rest, under := strings.CutPrefix(fromRoot, strings.TrimRight(t.URL.EscapedPath(), "/"))
	if rest == "" || rest[0] == '?' {
		rest = "/" + rest
	}
	if !under || rest[0] != '/' {
		return fmt.Errorf("%s is not under the target's url %s", fromRoot, t.Destination)
	}
	path, err := parsePath(rest, true)
	if err != nil {
		return fmt.Errorf("the path %s %w", fromRoot, err)
	}
	c := &httpCall{&events.Call{Method: http.MethodGet, Path: rest}, path}
	if denial, denied := errors.AsType[*Denial](t.requestDenial(c, t.operation(c))); denied {
		return fmt.Errorf("the action %s denies %s", denial.Action, fromRoot)
	}
	return c.checkMethodOverride(&t.rules)
}
