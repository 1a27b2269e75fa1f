package yamlfile

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/suggest"
)

// List is one text, or a list of them.
type List []string

// Size is a number of bytes, which may be written with KiB, MiB or GiB.
type Size int

// Number is a number above zero, with all the digits that it was written with.
type Number string

// Enum is a string type that has only a few values.
type Enum interface{ Values() []string }

// choices returns the values of a type that has only a few, and nil for any other.
func choices(t reflect.Type) []string {
	switch v := reflect.New(t).Interface().(type) {
	case Enum:
		return v.Values()
	case *events.Approval:
		return []string{"ask", "session", "allow", "deny"}
	case *events.Outcome:
		return []string{"succeeded", "failed", "unknown"}
	case *events.ReviewerRole:
		return []string{"review", "admin", "audit"}
	default:
		return nil
	}
}

var (
	numberSyntax = regexp.MustCompile(`^[0-9]{1,30}(\.[0-9]{1,30})?$`)
	sizeSyntax   = regexp.MustCompile(`^([1-9][0-9]{0,11}) ?(B|KiB|MiB|GiB)?$`)
	sizeShifts   = map[string]int{"KiB": 10, "MiB": 20, "GiB": 30}
)

// setScalar reads text as the type of v. The type decides, not YAML's guess, so that a header's
// value 2.10 stays 2.10. Numbers are positive, which leaves zero to mean "not set".
func setScalar(v reflect.Value, text string) error {
	switch v.Interface().(type) {
	case bool:
		if !strings.EqualFold(text, "true") && !strings.EqualFold(text, "false") {
			return fmt.Errorf("%q is neither true nor false; write one of them", text)
		}
		v.SetBool(strings.EqualFold(text, "true"))
	case int:
		n, err := strconv.ParseInt(text, 10, 32)
		if err != nil || n < 1 {
			return fmt.Errorf("%q is not a count; write a whole number from 1 up, in digits only", text)
		}
		v.SetInt(n)
	case events.Duration:
		d, err := events.ParseDuration(text)
		if err != nil || d <= 0 {
			return fmt.Errorf("%q is not a length of time; write one above zero with ms, s, m (minutes), h or d, as in 90s or 7d", text)
		}
		v.SetInt(int64(d))
	case Number:
		if !numberSyntax.MatchString(text) || strings.Trim(text, "0.") == "" {
			return fmt.Errorf("%q is not an amount; write a number above zero in digits, as in 100000 or 99.50", text)
		}
		v.SetString(text)
	case Size:
		parts := sizeSyntax.FindStringSubmatch(text)
		if parts == nil {
			return fmt.Errorf("%q is not a size; write bytes, or a whole number with KiB, MiB or GiB", text)
		}
		n, _ := strconv.ParseInt(parts[1], 10, 64) // the syntax admits only what fits
		if n > 1<<40>>sizeShifts[parts[2]] {
			return fmt.Errorf("%q is too large; write at most 1024GiB", text)
		}
		v.SetInt(n << sizeShifts[parts[2]])
	default:
		if allowed := choices(v.Type()); allowed != nil && !slices.Contains(allowed, text) {
			return fmt.Errorf("unknown value %q; %s", text, suggest.Fix(text, allowed))
		}
		v.SetString(text)
	}
	return nil
}
