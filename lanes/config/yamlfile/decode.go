package yamlfile

import (
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/goccy/go-yaml/ast"

	"github.com/inturn-gateway/inturn/lanes/config/secret"
	"github.com/inturn-gateway/inturn/lanes/suggest"
)

// decode fills v from node. It reports every fault it finds, and notes each key's line for the
// checks that follow. The variants are the other types that the node might have been meant for.
func (at Pos) decode(node ast.Node, v reflect.Value, variants []variant) {
	if node = at.resolve(node); node == nil {
		return
	}
	if setting, ok := reflect.TypeAssert[*secret.Setting](v.Addr()); ok {
		at.decodeSetting(node, setting)
		return
	}
	switch v.Kind() {
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		at.decode(node, v.Elem(), variants)
	case reflect.Struct:
		expected := "keys with their values, from: " + strings.Join(keysOf(v), ", ")
		before := at.Faults()
		if entries := at.entries(node, expected); at.Faults() == before {
			at.decodeStruct(entries, v, variants)
		}
	case reflect.Map:
		v.Set(reflect.MakeMap(v.Type()))
		for _, entry := range at.entries(node, "names with their values") {
			value := reflect.New(v.Type().Elem()).Elem()
			at.enter(entry.key, entry.line).decode(entry.value, value, nil)
			v.SetMapIndex(reflect.ValueOf(entry.key), value)
		}
	case reflect.Slice:
		at.decodeList(node, v)
	default:
		at.decodeScalar(node, v)
	}
}

func (at Pos) decodeStruct(entries []entry, v reflect.Value, variants []variant) {
	var rest *Rest
	if extensible, ok := reflect.TypeAssert[Extensible](v.Addr()); ok {
		rest, variants = extensible.Rest(), variantsOf(extensible)
		*rest = Rest{Pos: at, variants: variants}
	}
	fields, before := fieldsOf(v.Type()), at.Faults()
	for _, entry := range entries {
		field, known := fields[entry.key]
		switch others := narrow(variants, entry.key); {
		case known:
			at.enter(entry.key, entry.line).decode(entry.value, v.FieldByIndex(field.Index), others)
		case len(others) == 0:
			at.onLine(entry.line).Errorf("unknown key %q; %s", entry.key, suggest.Fix(entry.key, keysOf(v)))
		case rest != nil:
			at.enter(entry.key, entry.line)
			rest.entries = append(rest.entries, entry)
		default:
			at.enter(entry.key, entry.line).Errorf("this key is for %s; remove it", others[0].name)
		}
	}
	if at.Faults() > before {
		return // a misspelt key would be reported again as a missing one
	}
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		if !strings.HasSuffix(fields[key].Tag.Get("json"), ",omitzero") && !at.Has(key) {
			at.Errorf("%s is missing; add it", key)
		}
	}
	if source, ok := reflect.TypeAssert[*secret.Source](v.Addr()); ok {
		at.Secret(source)
	}
}

// fieldsOf returns the fields of a struct by their keys. Any other type has none.
func fieldsOf(t reflect.Type) map[string]reflect.StructField {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if t.Kind() != reflect.Struct {
		return nil
	}
	fields := map[string]reflect.StructField{}
	for _, field := range reflect.VisibleFields(t) {
		if key, _, _ := strings.Cut(field.Tag.Get("json"), ","); key != "" {
			fields[key] = field
		}
	}
	return fields
}

// keysOf lists the keys that a struct takes, with those of its variants.
func keysOf(v reflect.Value) []string {
	fields := fieldsOf(v.Type())
	if extensible, ok := reflect.TypeAssert[Extensible](v.Addr()); ok {
		for _, variant := range variantsOf(extensible) {
			maps.Copy(fields, fieldsOf(variant.keys))
		}
	}
	return slices.Sorted(maps.Keys(fields))
}

func (at Pos) decodeList(node ast.Node, v reflect.Value) {
	items := []ast.Node{node}
	if sequence, ok := node.(*ast.SequenceNode); ok {
		items = sequence.Values
	} else if node.Type() == ast.NullType {
		items = nil
	}
	// An empty list of targets or reviewers reads as "none" but would mean "any".
	if len(items) == 0 && v.Type().Elem().Kind() == reflect.String {
		at.Errorf("the list is empty; add to it, or remove the key")
	}
	v.Set(reflect.MakeSlice(v.Type(), len(items), len(items)))
	for i, item := range items {
		at.enter(strconv.Itoa(i), lineOf(item)).decode(item, v.Index(i), nil)
	}
}

// decodeSetting takes text, which may be empty, or else the place of a secret.
func (at Pos) decodeSetting(node ast.Node, setting *secret.Setting) {
	if text, ok := scalarText(node); ok && node.Type() != ast.NullType {
		setting.Text = text
	} else {
		at.decode(node, reflect.ValueOf(&setting.Source).Elem(), nil)
	}
}

func (at Pos) decodeScalar(node ast.Node, v reflect.Value) {
	text, ok := scalarText(node)
	switch {
	case !ok:
		at.Errorf("expected one value; put quotes around text that starts with { or [")
	case text == "" || node.Type() == ast.NullType:
		at.Errorf("there is no value; give one, or remove the key")
	default:
		at.file.texts[at.key] = text
		if err := setScalar(v, text); err != nil {
			at.Errorf("%v", err)
		}
	}
}
