package routing

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/inturn-gateway/inturn/channels/pattern"
	"github.com/inturn-gateway/inturn/lanes/api"
)

// CheckLane returns the faults in the template of an action's lane, each with its fix.
func (a *Action) CheckLane() (faults []error) {
	if !a.Policy.Read && strings.IndexAny(a.Lane, "_-") == 0 {
		faults = append(faults, errors.New("a lane cannot start with _ or -; start it with a letter"))
	}
	for _, part := range a.LaneTemplate {
		if err := a.checkLanePart(part); err != nil {
			faults = append(faults, err)
		}
	}
	return faults
}

func (a *Action) checkLanePart(part pattern.TemplatePart) error {
	switch {
	case part.Field == "" && strings.ContainsFunc(part.Text, func(r rune) bool { return !inLaneAlphabet(r) }):
		return fmt.Errorf("%q is not part of a lane's name; use only a-z 0-9 - _ around the fields", part.Text)
	case part.Field == "" || a.Binds(part.Field):
		return nil
	case !strings.Contains(part.Field, "."):
		return fmt.Errorf("{%s} is not a parameter of every pattern under match; add it there, or correct the name", part.Field)
	}
	sources, choices := a.Target.Channel.Info().LaneSources, "a parameter of the patterns"
	for _, source := range sources {
		choices += " or {" + source + ".NAME}"
	}
	fields, _ := pattern.Alternatives(part.Field)
	for _, field := range fields {
		if source, name, _ := strings.Cut(field, "."); name == "" || strings.TrimSpace(name) != name || !slices.Contains(sources, source) {
			return fmt.Errorf("unknown field {%s}; use %s", part.Field, choices)
		}
	}
	return nil
}

// laneName gives a template its values, one for each field.
// A lane's name is stored and shown, so golden vectors freeze this.
func laneName(t pattern.Template, values []string) string {
	if len(t) == 1 && t[0].Field == "" && len(t[0].Text) <= api.MaxLaneName {
		return t[0].Text
	}
	var b strings.Builder
	for _, part := range t {
		b.WriteString(part.Text)
		if part.Field != "" {
			b.WriteString(foldValue(values[0]))
			values = values[1:]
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
	for _, r := range pattern.FoldCase(norm.NFKD.String(path.Clean("/" + pattern.DecodeFully(value)))) {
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
