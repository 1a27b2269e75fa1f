package expr

import (
	"net/textproto"
	"net/url"
	"strings"
	"unicode"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/traits"
)

// object is a map that refuses to look up a name that it also holds in another spelling. Otherwise
// has(json.force) would be false for {"Force": true}, which many targets read as force.
type object struct {
	traits.Mapper
	spellings map[string]int      // how often each name is given, by its loose form
	canonical func(string) string // if set, how a name is stored
	merged    *object             // if set, fields that a target may take for this object's own
}

func newObject(fields map[string]Value) *object {
	o := &object{Mapper: types.NewMap(types.DefaultTypeAdapter, fields), spellings: make(map[string]int, len(fields))}
	for name := range fields {
		o.spellings[loose(name)]++
	}
	return o
}

// loose is what is left of a name for a parser that ignores letter case and word separators.
func loose(name string) string {
	if !strings.ContainsFunc(name, func(r rune) bool { return r < 'a' || r > 'z' }) {
		return name
	}
	prefix := name[:len(name)-len(strings.TrimLeft(name, "_"))] // _id and id do differ
	return prefix + strings.Map(func(r rune) rune {
		if strings.ContainsRune("_-.", r) || unicode.IsSpace(r) || unicode.IsControl(r) {
			return -1
		}
		return unicode.ToLower(unicode.ToUpper(r))
	}, name)
}

func (o *object) Find(key Value) (Value, bool) {
	text, isText := key.(types.String)
	if !isText {
		return o.Mapper.Find(key)
	}
	if o.canonical != nil {
		key = types.String(o.canonical(string(text)))
	}
	value, found := o.Mapper.Find(key)
	name := loose(string(text))
	switch given := o.spellings[name]; {
	case given > 1:
		return Unreadable("the field %.100q is given more than once", text), false
	case given == 1 && !found:
		return Unreadable("the field %.100q is given in another spelling", text), false
	case o.merged != nil && o.merged.spellings[name] > 0:
		return Unreadable("the field %.100q is given in another part of the request", text), false
	}
	return value, found
}

func (o *object) Get(key Value) Value {
	if value, found := o.Find(key); found || value != nil {
		return value
	}
	return types.NewErr("no such key: %v", key)
}

func (o *object) Contains(key Value) Value {
	value, found := o.Find(key)
	if !found && value != nil {
		return value
	}
	return types.Bool(found)
}

// Object returns a value of the type Data with these members.
func Object(members map[string]Value) Value { return newObject(members) }

// Strings returns a value of the type Fields.
func Strings(fields map[string]string) Value { return stringsObject(fields) }

func stringsObject(fields map[string]string) *object {
	values := make(map[string]Value, len(fields))
	for name, text := range fields {
		values[name] = types.String(text)
	}
	return newObject(values)
}

// Headers is Strings for headers, given by canonical name and looked up in any letter case.
func Headers(headers map[string]string) Value {
	o := stringsObject(headers)
	o.canonical = textproto.CanonicalMIMEHeaderKey
	return o
}

// Form returns the fields of a query or a form.
func Form(form url.Values) Value {
	first := make(map[string]string, len(form))
	for name, values := range form {
		first[name] = values[0]
	}
	o := stringsObject(first)
	for name, values := range form {
		o.spellings[loose(name)] += len(values) - 1
		// Rack and PHP read amount[], amount[0] and [amount] as amount.
		if parts := strings.FieldsFunc(name, func(r rune) bool { return r == '[' || r == ']' }); len(parts) > 0 && parts[0] != name {
			o.spellings[loose(parts[0])]++
		}
	}
	return o
}

// Merged returns own as a target sees it that may merge other's fields into it, as many merge a
// query with a body: a field that other gives cannot be looked up.
func Merged(own, other Value) Value {
	o, isObject := own.(*object)
	if !isObject {
		return own
	}
	if types.IsError(other) {
		return other
	}
	both := *o
	both.merged, _ = other.(*object)
	return &both
}
