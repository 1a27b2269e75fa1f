package probe

import (
	"hash/maphash"
	"maps"
	"slices"
	"strings"

	"github.com/inturn-gateway/inturn/lanes/config/yamlfile"
)

// What stands in the place of a hidden value.
const hidden, hiddenChanged = "(hidden)", "(hidden, changed)"

// minCopy is the length from which a hidden value is also hidden where another field repeats it.
const minCopy = 4

// fieldPath names fields of a JSON document. A * is any name, and a list stands for each of its items.
type fieldPath []string

// readPaths splits at each dot that no backslash comes before.
func readPaths(at yamlfile.Pos, written []string) (paths []fieldPath) {
	for _, text := range written {
		path := strings.Split(strings.ReplaceAll(text, `\.`, "\x00"), ".")
		for i := range path {
			path[i] = strings.ReplaceAll(path[i], "\x00", ".")
		}
		if slices.Contains(path, "") || strings.ContainsAny(text, "[]") || path[0] == "$" || text[0] == '/' {
			at.Errorf(`%q is not the path of a field; write names with dots between them, as in items.updated_at, and \. for a dot in a name`, text)
		}
		paths = append(paths, path)
	}
	return paths
}

// place names one value of a document. It is a hash, so it is short however long the names above it are.
type place uint64

var placeSeed = maphash.MakeSeed()

type step struct {
	from  place
	name  string
	index int
}

func (at place) field(name string) place {
	return place(maphash.Comparable(placeSeed, step{at, name, -1}))
}
func (at place) item(i int) place { return place(maphash.Comparable(placeSeed, step{at, "", i})) }

// edit returns a copy of node in which change has replaced, or dropped, each field at the path. An
// object that this leaves empty is dropped too, so that it equals one that never had those fields.
func (path fieldPath) edit(node any, at place, change func(value any, at place) (_ any, keep bool)) (_ any, keep bool) {
	if len(path) == 0 {
		return change(node, at)
	}
	switch node := node.(type) {
	case []any:
		items := slices.Clone(node)
		for i := range items {
			items[i], _ = path.edit(items[i], at.item(i), change)
		}
		return items, true
	case map[string]any:
		fields := maps.Clone(node)
		for name, value := range node {
			if path[0] != name && path[0] != "*" {
				continue
			}
			if fields[name], keep = path[1:].edit(value, at.field(name), change); !keep {
				delete(fields, name)
			}
		}
		return fields, len(fields) > 0
	}
	return node, true
}

func (d document) without(paths []fieldPath) document {
	for _, path := range paths {
		d.tree, _ = path.edit(d.tree, 0, func(any, place) (any, bool) { return nil, false })
	}
	return d
}

// mapLeaves returns a copy of node in which change has replaced each value that is no object or list.
func mapLeaves(node any, at place, change func(leaf any, at place) any) any {
	switch node := node.(type) {
	case []any:
		items := slices.Clone(node)
		for i := range items {
			items[i] = mapLeaves(items[i], at.item(i), change)
		}
		return items
	case map[string]any:
		fields := maps.Clone(node)
		for name, value := range node {
			fields[name] = mapLeaves(value, at.field(name), change)
		}
		return fields
	}
	return change(node, at)
}

// hide replaces the values at the paths, and says which of them change. A patch can copy such a
// value to another field, so it is hidden there too. What is not JSON has no fields, and is hidden whole.
func hide(paths []fieldPath, before, after document) (_, _ document) {
	if len(paths) == 0 {
		return before, after
	}
	old, current, secrets := map[place]any{}, map[place]any{}, map[any]bool{}
	for _, path := range paths {
		collect(path, before, old, secrets)
		collect(path, after, current, secrets)
	}
	mask := func(d document, own map[place]any) document {
		if d.tree == nil && len(d.text) > 0 {
			return document{text: []byte(hidden + "\n")}
		} else if d.tree == nil {
			return d
		}
		return document{tree: mapLeaves(d.tree, 0, func(leaf any, at place) any {
			_, isHidden := own[at]
			switch was, existed := old[at]; {
			case isHidden && existed && was != leaf:
				return hiddenChanged
			case isHidden || secrets[leaf]:
				return hidden
			}
			return leaf
		})}
	}
	return mask(before, old), mask(after, current)
}

// collect notes each value under a path by its place, and each longer text among them as a secret.
func collect(path fieldPath, d document, byPlace map[place]any, secrets map[any]bool) {
	path.edit(d.tree, 0, func(value any, at place) (any, bool) {
		return mapLeaves(value, at, func(leaf any, at place) any {
			byPlace[at] = leaf
			if text, _ := leaf.(string); len(text) >= minCopy {
				secrets[leaf] = true
			}
			return leaf
		}), true
	})
}
