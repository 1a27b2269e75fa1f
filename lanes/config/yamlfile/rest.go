package yamlfile

import (
	"maps"
	"reflect"
	"slices"
)

// Extensible is a struct whose mapping also holds the keys of one of several variants, as a target
// holds those of its channel. Which variant it is can be told only after the struct is decoded.
type Extensible interface {
	// Variants returns a struct with the keys of each variant, by a name that completes "this key is for".
	Variants() map[string]any
	// Rest returns the field, which has no key of its own, in which the decoder leaves those keys.
	Rest() *Rest
}

// Rest holds the keys that an [Extensible] struct left for its variant. Its position is the struct's.
type Rest struct {
	Pos
	entries  []entry
	variants []variant
	decoded  reflect.Value
}

// Decode fills the struct that into points to, and reports whether that went without a fault.
func (r *Rest) Decode(into any) bool {
	before := r.Faults()
	r.decoded = reflect.ValueOf(into).Elem()
	r.decodeStruct(r.entries, r.decoded, r.variants)
	return r.Faults() == before
}

// Shared returns the decoded values by their keys, without those of fields tagged local:"true",
// which may differ from one machine to the next.
func (r *Rest) Shared() map[string]any {
	values := map[string]any{}
	if !r.decoded.IsValid() {
		return values
	}
	for key, field := range fieldsOf(r.decoded.Type()) {
		if value := r.decoded.FieldByIndex(field.Index); field.Tag.Get("local") == "" && !value.IsZero() {
			values[key] = value.Interface()
		}
	}
	return values
}

type variant struct {
	name string
	keys reflect.Type
}

func variantsOf(e Extensible) (variants []variant) {
	byName := e.Variants()
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		variants = append(variants, variant{name, reflect.TypeOf(byName[name])})
	}
	return variants
}

// narrow returns the variants that have a key, each with the type of its value.
func narrow(variants []variant, key string) (below []variant) {
	for _, v := range variants {
		if field, ok := fieldsOf(v.keys)[key]; ok {
			below = append(below, variant{v.name, field.Type})
		}
	}
	return below
}
