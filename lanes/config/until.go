package config

import (
	"cmp"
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
