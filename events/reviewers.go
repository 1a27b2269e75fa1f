package events

import (
	"math"
	"slices"
	"strings"
)

// GroupPrefix starts an entry of [Reviewers] that names a group.
const GroupPrefix = "group:"

// conjunction joins the parts of an entry that one reviewer has to match together.
const conjunction = " & "

// Reviewers says who may decide a call. An entry is a name, a group, or several of those that must
// all fit one person, as in "alice & group:payments". A nil list admits every reviewer.
type Reviewers []string

// Admit reports whether the list has a place for the reviewer with this name and these groups.
func (r Reviewers) Admit(name string, groups []string) bool {
	return len(r) == 0 || slices.ContainsFunc(r, func(entry string) bool {
		for part := range strings.SplitSeq(entry, conjunction) {
			if group, isGroup := strings.CutPrefix(part, GroupPrefix); isGroup && !slices.Contains(groups, group) || !isGroup && part != name {
				return false
			}
		}
		return true
	})
}

// NamesGroup reports whether those whom the list admits can change while the list does not.
func (r Reviewers) NamesGroup() bool {
	return slices.ContainsFunc(r, func(entry string) bool { return strings.Contains(entry, GroupPrefix) })
}

// Most returns how many different people the list could admit. A group may have any number.
func (r Reviewers) Most() int {
	people := map[string]bool{}
	for _, entry := range r {
		named := peopleIn(partsOf(entry))
		if len(named) == 0 {
			return math.MaxInt
		}
		people[named[0]] = true
	}
	return len(people)
}

// And returns the sorted list of those whom both lists admit. It is empty, and not nil, if nobody can be in both.
func (r Reviewers) And(other Reviewers) Reviewers {
	switch {
	case r == nil:
		return slices.Clone(other)
	case other == nil:
		return slices.Clone(r)
	}
	both := Reviewers{}
	for _, a := range r {
		for _, b := range other {
			if parts := slices.Compact(slices.Sorted(slices.Values(append(partsOf(a), partsOf(b)...)))); len(peopleIn(parts)) <= 1 {
				both = append(both, strings.Join(parts, conjunction))
			}
		}
	}
	slices.Sort(both)
	both = slices.Compact(both)
	return slices.DeleteFunc(slices.Clone(both), func(entry string) bool {
		return slices.ContainsFunc(both, func(wider string) bool { return wider != entry && covers(wider, entry) })
	})
}

// Excludes reports whether the list may leave out someone whom other admits.
func (r Reviewers) Excludes(other Reviewers) bool {
	return len(r) > 0 && (len(other) == 0 || slices.ContainsFunc(other, func(entry string) bool {
		return !slices.ContainsFunc(r, func(wider string) bool { return covers(wider, entry) })
	}))
}

// covers reports whether everyone who fits entry also fits wider.
func covers(wider, entry string) bool {
	parts := partsOf(entry)
	return !slices.ContainsFunc(partsOf(wider), func(part string) bool { return !slices.Contains(parts, part) })
}

func partsOf(entry string) []string { return strings.Split(entry, conjunction) }

func peopleIn(parts []string) []string {
	return slices.DeleteFunc(slices.Clone(parts), func(part string) bool { return strings.HasPrefix(part, GroupPrefix) })
}
