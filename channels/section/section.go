// Package section is the form in which a call or a result is shown. A channel describes each as a
// list of labelled sections, and the command line, the review page, MCP and notices print that list
// without knowing the channel.
//
// A section's label, and the content of a [Note] or a [Warning], are the gateway's own words. All
// else was written by an agent or a target, may hold any bytes, and must be escaped by whoever prints it.
package section

import (
	"maps"
	"slices"
)

// Kind says how a section's content is laid out.
type Kind string

// The kinds.
const (
	Text    Kind = "text"    // mostly UTF-8
	Script  Kind = "script"  // text whose lines are numbered
	JSON    Kind = "json"    // indented
	Diff    Kind = "diff"    // a unified difference
	Fields  Kind = "fields"  // names and values, in Fields and not in Content
	Bytes   Kind = "bytes"   // not text, so shown as a hex dump
	Note    Kind = "note"    // a fact that the gateway states
	Warning Kind = "warning" // something that a reviewer must not miss
)

// Section is one labelled part of a call or a result.
type Section struct {
	Label   string
	Kind    Kind
	Content string
	Fields  []Field
	// Source holds the exact bytes, if Content or Fields were decoded from them.
	Source string
	// Minor marks a section that a short view may leave out.
	Minor bool
}

// Field is a header, a field of a form or a part of a multipart body.
type Field struct {
	Name   string
	Value  string
	Detail string // what else came with the value, such as a file name
	Binary bool   // the value is not text
}

// Exact returns the bytes that the section stands for, or "" if it is not one run of bytes.
func (s Section) Exact() string {
	if s.Source != "" || s.Kind == Note || s.Kind == Warning {
		return s.Source
	}
	return s.Content
}

// Of returns one section, or none if there is no content. Like the other constructors it returns a
// list, so that a description is one call to [slices.Concat].
func Of(label string, kind Kind, content string) []Section {
	if content == "" {
		return nil
	}
	return []Section{{Label: label, Kind: kind, Content: content}}
}

// Map returns a section of fields in the order of their names, or none if there are no values.
func Map(label string, values map[string]string) []Section {
	if len(values) == 0 {
		return nil
	}
	fields := make([]Field, 0, len(values))
	for _, name := range slices.Sorted(maps.Keys(values)) {
		fields = append(fields, Field{Name: name, Value: values[name]})
	}
	return []Section{{Label: label, Kind: Fields, Fields: fields}}
}

// Minor marks sections as ones that a short view may leave out.
func Minor(sections []Section) []Section {
	for i := range sections {
		sections[i].Minor = true
	}
	return sections
}
