package expr

import (
	"time"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
)

// Value is the value of a variable, or the reason why it has none.
type Value = ref.Val

// String returns a value of the type Text.
func String(text string) Value { return types.String(text) }

// Int returns a value of the type Number.
func Int(n int64) Value { return types.Int(n) }

// Bool returns true or false.
func Bool(b bool) Value { return types.Bool(b) }

// Unreadable stands for a value that cannot be told. An expression that needs it cannot be evaluated.
func Unreadable(format string, args ...any) Value { return types.NewErr(format, args...) }

// Facts gives the variables their values for one call. It is for one goroutine.
type Facts struct {
	Now time.Time
	// Lookup is called at most once for each variable, and only when an expression needs it.
	Lookup func(name string) Value

	known []fact
}

type fact struct {
	name  string
	value Value
}

// ResolveName implements cel.Activation.
func (f *Facts) ResolveName(name string) (any, bool) {
	if name == Now {
		return types.Timestamp{Time: f.Now.Truncate(time.Second).UTC()}, true
	}
	for _, known := range f.known {
		if known.name == name {
			return known.value, true
		}
	}
	value := f.Lookup(name)
	if value != nil {
		f.known = append(f.known, fact{name, value})
	}
	return value, value != nil
}

// Parent implements cel.Activation.
func (*Facts) Parent() cel.Activation { return nil }
