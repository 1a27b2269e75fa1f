// Package yamlfile decodes a YAML file strictly into structs, and lets later checks report a fault
// with its line, its key and its fix.
//
// The json tags of the structs name the keys. A key without omitzero is required, and one that no
// struct has is an error. The same tags give the file's JSON Schema.
package yamlfile

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"

	"github.com/goccy/go-yaml/ast"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/inturn-gateway/inturn/lanes/config/secret"
)

// File is a decoded file, with what has been found in it so far.
type File struct {
	Path     string          // absolute
	Errors   []*Error        // what makes the file unusable
	Unmet    []*Error        // what the file rightly names but this machine lacks
	Warnings []*Error        // what is allowed but unwise
	Secrets  []secret.Source // every secret that the file names

	name    string            // as the user gave it
	lines   map[string]int    // by key
	texts   map[string]string // of the scalars, by key
	anchors anchors
	aliases int // how many were followed
}

// Decode fills the struct that into points to from the data of the file at path. Faults in the
// data are left in File.Errors.
func Decode(path string, data []byte, into any) (*File, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	f := &File{
		Path: absolute, name: path, lines: map[string]int{}, texts: map[string]string{},
		anchors: anchors{map[string]ast.Node{}, map[*ast.AliasNode]ast.Node{}},
	}
	if document := f.Top().parse(string(text)); document != nil {
		ast.Walk(&f.anchors, document)
		f.Top().decode(document, reflect.ValueOf(into).Elem(), nil)
	}
	return f, nil
}

// Top is the position of the file as a whole.
func (f *File) Top() Pos { return Pos{file: f, line: 1} }

// Error is something wrong at one place in a configuration.
type Error struct {
	File    string
	Line    int
	Key     string // such as targets.docs.url; empty for the file as a whole
	Message string // the cause and the fix
}

func (e *Error) Error() string {
	if e.Key == "" {
		return fmt.Sprintf("%s:%d: %s", e.File, e.Line, e.Message)
	}
	return fmt.Sprintf("%s:%d: %s: %s", e.File, e.Line, e.Key, e.Message)
}

// Join makes one error of the first faults in the file.
func Join(faults []*Error) error {
	const most = 20
	slices.SortStableFunc(faults, func(a, b *Error) int { return cmp.Compare(a.Line, b.Line) })
	var all []error
	for _, fault := range faults[:min(len(faults), most)] {
		all = append(all, fault)
	}
	if len(faults) > most {
		all = append(all, fmt.Errorf("and %d more", len(faults)-most))
	}
	return errors.Join(all...)
}
