package probe

import (
	"maps"
	"slices"
	"strconv"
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

// edit returns a copy of node in which change has replaced, or dropped, each field at the path. An
// object that this leaves empty is dropped too, so that it equals one that never had those fields.
// The trail tells one field from another.
func (path fieldPath) edit(node any, trail string, change func(value any, trail string) (_ any, keep bool)) (_ any, keep bool) {
	if len(path) == 0 {
		return change(node, trail)
	}
	switch node := node.(type) {
	case []any:
		items := slices.Clone(node)
		for i := range items {
			items[i], _ = path.edit(items[i], trail+strconv.Itoa(i)+",", change)
		}
		return items, true
	case map[string]any:
		fields := maps.Clone(node)
		for name, value := range node {
			if path[0] != name && path[0] != "*" {
				continue
			}
			if fields[name], keep = path[1:].edit(value, trail+strconv.Quote(name), change); !keep {
				delete(fields, name)
			}
		}
		return fields, len(fields) > 0
	}
	return node, true
}

func (d document) without(paths []fieldPath) document {
	for _, path := range paths {
		d.tree, _ = path.edit(d.tree, "", func(any, string) (any, bool) { return nil, false })
	}
	return d
}

// mapLeaves returns a copy of node in which change has replaced each value that is no object or list.
func mapLeaves(node any, trail string, change func(leaf any, trail string) any) any {
	switch node := node.(type) {
	case []any:
		items := slices.Clone(node)
		for i := range items {
			items[i] = mapLeaves(items[i], trail+strconv.Itoa(i)+",", change)
		}
		return items
	case map[string]any:
		fields := maps.Clone(node)
		for name, value := range node {
			fields[name] = mapLeaves(value, trail+strconv.Quote(name), change)
		}
		return fields
	}
	return change(node, trail)
}

// hide replaces the values at the paths, and says which of them change. A patch can copy such a
// value to another field, so it is hidden there too. What is not JSON has no fields, and is hidden whole.
func hide(paths []fieldPath, before, after document) (_, _ document) {
	if len(paths) == 0 {
		return before, after
	}
	old, current, secrets := map[string]any{}, map[string]any{}, map[any]bool{}
	for _, path := range paths {
		collect(path, before, old, secrets)
		collect(path, after, current, secrets)
	}
	mask := func(d document, own map[string]any) document {
		if d.tree == nil && len(d.text) > 0 {
			return document{text: []byte(hidden + "\n")}
		} else if d.tree == nil {
			return d
		}
		return document{tree: mapLeaves(d.tree, "", func(leaf any, trail string) any {
			_, isHidden := own[trail]
			switch was, existed := old[trail]; {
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

// collect notes each value under a path by its trail, and each longer text among them as a secret.
func collect(path fieldPath, d document, byTrail map[string]any, secrets map[any]bool) {
	path.edit(d.tree, "", func(value any, trail string) (any, bool) {
		return mapLeaves(value, trail, func(leaf any, trail string) any {
			byTrail[trail] = leaf
			if text, _ := leaf.(string); len(text) >= minCopy {
				secrets[leaf] = true
			}
			return leaf
		}), true
	})
}
