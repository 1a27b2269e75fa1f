package yamlfile

import (
	"slices"

	"github.com/goccy/go-yaml/ast"
)

// maxAliases stops aliases that refer to themselves or multiply without end.
const maxAliases = 10_000

// anchors finds the node that each alias stands for. It walks the file in order, before decoding,
// since a [Rest] is decoded later than what follows it.
type anchors struct {
	byName  map[string]ast.Node
	byAlias map[*ast.AliasNode]ast.Node
}

func (a *anchors) Visit(node ast.Node) ast.Visitor {
	switch n := node.(type) {
	case *ast.AnchorNode:
		a.byName[n.Name.GetToken().Value] = n.Value
	case *ast.AliasNode:
		a.byAlias[n] = a.byName[n.Value.GetToken().Value]
	}
	return a
}

// resolve looks through anchors and aliases. It returns nil after reporting a fault.
func (at Pos) resolve(node ast.Node) ast.Node {
	switch n := node.(type) {
	case *ast.AnchorNode:
		return at.resolve(n.Value)
	case *ast.AliasNode:
		name, anchored := n.Value.GetToken().Value, at.file.anchors.byAlias[n]
		if at.file.aliases++; at.file.aliases > maxAliases {
			at.Errorf("aliases are used more than %d times; see that *%s is not inside &%[2]s", maxAliases, name)
			return nil
		}
		if anchored == nil {
			at.Errorf("no &%s comes before *%[1]s; add the anchor, or quote the text", name)
		}
		return at.resolve(anchored)
	case *ast.TagNode:
		at.Errorf("YAML tags are not read; remove the tag, or quote text that starts with !")
		return nil
	default:
		return node
	}
}

type entry struct {
	key   string
	line  int
	value ast.Node
}

// entries lists a mapping in the file's order. What "<<" merges in gives way to the mapping's own keys.
func (at Pos) entries(node ast.Node, expected string) []entry {
	mapping, ok := node.(*ast.MappingNode)
	if !ok {
		if node != nil && node.Type() != ast.NullType {
			at.Errorf("expected %s", expected)
		}
		return nil
	}
	var own, merged []entry
	for _, pair := range mapping.Values {
		key, ok := scalarText(pair.Key)
		switch {
		case pair.Key.IsMergeKey():
			merged = append(merged, at.merged(pair.Value, expected)...)
		case !ok:
			at.onLine(lineOf(pair.Key)).Errorf("a key must be plain text; put quotes around it")
		default:
			own = append(own, entry{key, lineOf(pair.Key), pair.Value})
		}
	}
	for _, e := range merged {
		if !slices.ContainsFunc(own, func(o entry) bool { return o.key == e.key }) {
			own = append(own, e)
		}
	}
	return own
}

func (at Pos) merged(node ast.Node, expected string) []entry {
	sources := []ast.Node{node}
	if sequence, ok := node.(*ast.SequenceNode); ok {
		sources = sequence.Values
	}
	var all []entry
	for _, source := range sources {
		all = append(all, at.entries(at.resolve(source), expected)...)
	}
	return all
}

// scalarText returns a scalar as it was written, without its quotes.
func scalarText(node ast.Node) (string, bool) {
	switch n := node.(type) {
	case *ast.LiteralNode:
		return n.Value.Value, true
	case *ast.StringNode:
		return n.Value, true
	case *ast.IntegerNode, *ast.FloatNode, *ast.BoolNode, *ast.NullNode, *ast.InfinityNode, *ast.NanNode:
		return n.GetToken().Value, true
	default:
		return "", false
	}
}

func lineOf(node ast.Node) int { return node.GetToken().Position.Line }
