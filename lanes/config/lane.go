package config

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/inturn-gateway/inturn/lanes/api"
)

// template is text with {fields} in it.
type template []templatePart

// templatePart is a field or else literal text.
type templatePart struct{ text, field string }

// alternatives reads {form.a|form.b}: the first field that a call gives counts. After a last |, the
// call may give none.
func (p templatePart) alternatives() (fields []string, optional bool) {
	list, optional := strings.CutSuffix(p.field, "|")
	return strings.Split(list, "|"), optional
}

func isUnknownField(field string) bool {
	source, name, _ := strings.Cut(field, ".")
	return name == "" || strings.TrimSpace(name) != name || source != "query" && source != "form" && source != "json"
}

func parseTemplate(text string) (template, error) {
	var t template
	for text != "" {
		literal, rest, opened := strings.Cut(text, "{")
		field, rest, closed := strings.Cut(rest, "}")
		if opened != closed || strings.Contains(literal, "}") || opened && (field == "" || strings.Contains(field, "{")) {
			return nil, errors.New("the braces do not pair up around a name; write a field as {name}")
		}
		if literal != "" {
			t = append(t, templatePart{text: literal})
		}
		if opened {
			t = append(t, templatePart{field: strings.TrimSuffix(field, "...")})
		}
		text = rest
	}
	return t, nil
}

func (at place) laneTemplate(t *Target, a *Action) template {
	lane, err := parseTemplate(a.Lane)
	if err != nil {
		at.errorf("%v", err)
	}
	if strings.HasPrefix(a.Lane, "_") || strings.HasPrefix(a.Lane, "-") {
		at.errorf("a lane cannot start with _ or -; start it with a letter")
	}
	for _, part := range lane {
		fields, _ := part.alternatives()
		switch {
		case part.field == "":
			if strings.ContainsFunc(part.text, func(r rune) bool { return !inLaneAlphabet(r) }) {
				at.errorf("%q is not part of a lane's name; use only a-z 0-9 - _ around the fields", part.text)
			}
		case !strings.Contains(part.field, "."):
			if !a.binds(part.field) {
				at.errorf("{%s} is not a parameter of every pattern under match; add it there, or correct the name", part.field)
			}
		case t.IsSSH() || slices.ContainsFunc(fields, isUnknownField):
			at.errorf("unknown field {%s}; use a parameter or, over HTTP, {query.NAME}, {form.NAME} or {json.a.b}", part.field)
		}
	}
	return lane
}

// laneName fills in a template. A lane's name is stored and shown, so golden vectors freeze this.
func (t template) laneName(value func(field string) string) string {
	if len(t) == 1 && t[0].field == "" && len(t[0].text) <= api.MaxLaneName {
		return t[0].text
	}
	var b strings.Builder
	for _, part := range t {
		b.WriteString(part.text)
		if part.field != "" {
			b.WriteString(foldValue(value(part.field)))
		}
	}
	// A leading _ marks the gateway's own lanes, and a leading - would make a ref look like a flag.
	name := b.String()
	if name == "" || name[0] == '_' || name[0] == '-' {
		name = "x" + name
	}
	if len(name) <= api.MaxLaneName {
		return name
	}
	sum := sha256.Sum256([]byte(name))
	suffix := "-" + hex.EncodeToString(sum[:8])
	return name[:api.MaxLaneName-len(suffix)] + suffix
}

// foldValue brings a value into the alphabet of lanes. It errs towards giving two resources one
// name, which only makes them wait for each other.
func foldValue(value string) string {
	if api.IsName(value) {
		return value
	}
	var b strings.Builder
	gap := false
	for _, r := range foldCase(norm.NFKD.String(path.Clean("/" + decodeFully(value)))) {
		switch {
		case unicode.In(r, unicode.Mn, unicode.Cf): // accents and invisible characters
			continue
		case !inLaneAlphabet(r) && !unicode.IsLetter(r) && !unicode.IsNumber(r):
			gap = b.Len() > 0
			continue
		case gap:
			b.WriteByte('-')
		}
		gap = false
		switch {
		case inLaneAlphabet(r):
			b.WriteRune(r)
		case r == 'ß':
			b.WriteString("ss")
		default:
			b.WriteString("u" + strconv.FormatInt(int64(r), 16))
		}
	}
	return b.String()
}

func inLaneAlphabet(r rune) bool {
	return r >= 'a' && r <= 'z' || r >= '0' && r <= '9' || r == '-' || r == '_'
}
