// Package suggest words the fix for a misspelt name.
package suggest

import (
	"fmt"
	"strings"
)

// longestWord bounds the work of comparing a word with the known ones.
const longestWord = 128

// Fix is the fix for a word that is not among the known ones.
func Fix(word string, known []string) string {
	if len(known) == 0 {
		return "there are none"
	}
	best, least := "", len(word)/3+2
	if len(word) <= longestWord {
		for _, candidate := range known {
			if d := distance(strings.ToLower(word), candidate); d < least {
				best, least = candidate, d
			}
		}
	}
	if best != "" {
		return fmt.Sprintf("did you mean %q?", best)
	}
	const most = 30
	if len(known) > most {
		return fmt.Sprintf("use one of %s and %d more", strings.Join(known[:most], ", "), len(known)-most)
	}
	return "use one of " + strings.Join(known, ", ")
}

// distance counts the bytes to insert, remove or replace to turn a into b.
func distance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			replace := diagonal
			if a[i] != b[j] {
				replace++
			}
			diagonal, row[j+1] = row[j+1], min(replace, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
