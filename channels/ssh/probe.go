package ssh

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/inturn-gateway/inturn/channels/pattern"
	"github.com/inturn-gateway/inturn/channels/probe"
	"github.com/inturn-gateway/inturn/channels/ssh/shell"
	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/config/yamlfile"
	"github.com/inturn-gateway/inturn/lanes/expr"
)

// The exit statuses by which a shell says that it could not run a program.
const cannotExecute, notFound = 126, 127

type previewKeys struct {
	Command string `json:"command" jsonschema:"A command that prints the resource, with the pattern's parameters as in cat {file}."`
	probe.PreviewKeys
}

type checkKeys struct {
	Command string `json:"command" jsonschema:"A command that looks for the call's effect, with {ref} and the pattern's parameters."`
	probe.CheckKeys
}

func (t *Target) readProbes(at yamlfile.Pos, a *action, keys *actionKeys) {
	if p := keys.Preview; p != nil {
		at := at.In("preview")
		a.Preview = p.NewPreview(at, a.Action, &info, a.readQuery(at.In("command"), p.Command).Read, fromStdin)
	}
	if c := keys.Check; c != nil {
		at := at.In("check")
		a.Check = c.NewCheck(at, a.Action, t, a.readQuery(at.In("command"), c.Command))
	}
}

var templateField = regexp.MustCompile(`\{(\w+)(?:\.\.\.)?\}`)

// readQuery parses the template of a command. A field may stand only where quoting its value keeps
// that value data: in an unquoted part of an argument.
func (a *action) readQuery(at yamlfile.Pos, text string) probe.Query {
	script, err := shell.Parse(text)
	if err != nil || len(script.Stmts) == 0 {
		at.Errorf("this is not a command for a POSIX shell or bash; write it as in cat {file}")
		return probe.Query{}
	}
	var template pattern.Template
	end, arguments := 0, plainArguments(script)
	for _, m := range templateField.FindAllStringSubmatchIndex(text, -1) {
		name := text[m[2]:m[3]]
		plain := slices.ContainsFunc(arguments, func(part *syntax.Lit) bool {
			return int(part.Pos().Offset()) <= m[0] && m[1] <= int(part.End().Offset()) // They are offsets into text.
		}) && !strings.HasSuffix(text[:m[0]], `\`)
		switch known := probe.IsField(a.Action, name); {
		case plain && known:
			template = append(template, pattern.TemplatePart{Text: text[end:m[0]]}, pattern.TemplatePart{Field: name})
			end = m[1]
		case plain:
			at.Errorf("unknown field {%s}; use a parameter of every pattern, or {ref}", name)
		case known && !strings.HasSuffix(text[:m[0]], "$"):
			at.Errorf("{%s} stands where the agent's value could be run; make it part of an argument, without quotes around it", name)
		}
	}
	template = append(template, pattern.TemplatePart{Text: text[end:]})
	return probe.Query{Template: text, Fields: template.Fields(), Read: func(t probe.Ticket) (probe.Reading, error) { return a.read(t, template) }}
}

// plainArguments returns the unquoted parts of the arguments of a script's commands.
func plainArguments(script *syntax.File) (parts []*syntax.Lit) {
	syntax.Walk(script, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.CmdSubst:
			return !node.Backquotes // a backquote in a value would end it, quoted or not
		case *syntax.Redirect:
			return false // and so would a line of a value end a here-document
		case *syntax.CallExpr:
			for _, word := range node.Args[min(1, len(node.Args)):] {
				for _, part := range word.Parts {
					if literal, ok := part.(*syntax.Lit); ok {
						parts = append(parts, literal)
					}
				}
			}
		}
		return true
	})
	return parts
}

func (a *action) read(t probe.Ticket, template pattern.Template) (probe.Reading, error) {
	var command strings.Builder
	for _, part := range template {
		if command.WriteString(part.Text); part.Field != "" {
			quoted, err := a.quotedField(t, part.Field)
			if err != nil {
				return probe.Reading{}, err
			}
			command.WriteString(quoted)
		}
	}
	result, err := t.Send(events.Call{Command: command.String()})
	switch {
	case err != nil:
		return probe.Reading{}, err
	case result.ExitCode == nil:
		return probe.Reading{}, errors.New("the command ended without an exit status")
	case *result.ExitCode == cannotExecute || *result.ExitCode == notFound:
		return probe.Reading{}, &probe.Refusal{Why: fmt.Sprintf("the host could not run the command (exit status %d)", *result.ExitCode), Answer: result.Stderr}
	}
	reading := probe.Reading{Result: result, Content: result.Stdout, Facts: map[string]expr.Value{
		"exit_code": expr.Int(int64(*result.ExitCode)), "stdout": expr.String(string(result.Stdout)), "stderr": expr.String(string(result.Stderr)),
	}}
	if *result.ExitCode != 0 { // as for a file that is not there yet, or a service that is down
		reading.Remark = fmt.Sprintf("The command that reads the resource ended with exit status %d: it may have failed, or the resource may not exist.", *result.ExitCode)
	}
	return reading, nil
}

// quotedField refuses a value that a program would take for an option, or that climbs out of a folder.
func (a *action) quotedField(t probe.Ticket, name string) (string, error) {
	value, err := t.Field(name)
	words := []string{value}
	if slices.ContainsFunc(a.routes, func(r *route) bool { return r.RestName == name }) { // it holds words that are quoted already
		rest, _ := shell.LiteralWords(": " + value)
		words = pattern.Texts(rest[min(1, len(rest)):])
	}
	for i, word := range words {
		if strings.HasPrefix(word, "-") || strings.Contains("/"+word+"/", "/../") {
			return "", fmt.Errorf("{%s} starts with a dash or holds .., so the command was not run", name)
		}
		words[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'" // always, or it could join the text beside it in an expansion
	}
	return strings.Join(words, " "), err
}

// fromStdin takes a command's input for the new content of the resource.
func fromStdin(t probe.Ticket) (probe.Prediction, error) {
	if len(t.Call.Stdin) == 0 {
		return probe.Prediction{}, nil
	}
	return probe.Prediction{Basis: events.FromRequest, Content: t.Call.Stdin}, nil
}
