package http

import (
	"slices"
	"strconv"
	"strings"

	"github.com/inturn-gateway/inturn/channels/evidence"
	"github.com/inturn-gateway/inturn/channels/http/git"
	"github.com/inturn-gateway/inturn/channels/pattern"
	"github.com/inturn-gateway/inturn/channels/section"
	"github.com/inturn-gateway/inturn/events"
)

// isPush reports whether a path is that of a git push.
func isPush(path string) bool {
	path, _, _ = strings.Cut(path, "?")
	return strings.EqualFold(unescapeLeniently(path[strings.LastIndexByte(path, '/')+1:]), "git-receive-pack")
}

// repositoryName gives a repository one name, since servers answer to it with and without .git.
func repositoryName(loose string) string {
	return strings.TrimSuffix(loose, pattern.FoldCase(".git"))
}

// pushSections says what a push does to each ref. Its body follows them.
func pushSections(body string) []section.Section {
	push, err := git.ParsePush(body)
	if err != nil {
		return section.Of("push", section.Warning, "The refs of this push cannot be read, as when it is signed or compressed. It may change or delete any of them.")
	}
	refs := section.Section{Label: "refs", Kind: section.Fields}
	var warning string
	for _, u := range push.Updates {
		field := section.Field{Name: u.Ref, Value: u.Old + " → " + u.New}
		switch {
		case u.Deletes():
			field.Detail, warning = "deleted", "This push deletes a ref."
		case u.Creates():
			field.Detail = "created"
		}
		refs.Fields = append(refs.Fields, field)
	}
	return slices.Concat(
		section.Of("push", section.Warning, warning),
		[]section.Section{refs},
		section.Of("push options", section.Text, strings.Join(push.Options, "\n")),
		section.Of("objects", section.Note, strconv.Itoa(push.PackBytes)+" bytes"),
	)
}

// pushOutcome is what the server reported. It answers 200 even if it refuses every ref.
func pushOutcome(a *answer) (_ events.Outcome, detail string) {
	report, err := git.ParseReport(string(a.content.Data))
	switch {
	case err != nil:
		return events.Unknown, "the target answered " + a.statusLine() + ", but its report on the push cannot be read: " + err.Error()
	case len(report.Refused) == 0:
		return events.Succeeded, ""
	case len(report.Updated) > 0:
		detail = "the server updated " + strings.Join(report.Updated, ", ")
	}
	return events.Failed, evidence.Sentences(detail, "the server refused "+strings.Join(report.Refused, ", "))
}
