package decode

import (
	"fmt"
	"strings"
)

// Suggest says what to write in place of an unknown name: the nearest known one, or else all of them.
func Suggest(name string, known []string) string {
	if len(known) == 0 {
		return "this call takes none"
	}
	name = strings.ToLower(name)
	nearest, least := "", min(len(name)/3+1, 3)+1
	for _, candidate := range known {
		if len(name) > len(candidate)+least {
			continue
		}
		if d := distance(name, candidate); d < least {
			nearest, least = candidate, d
		}
	}
	if nearest != "" {
		return fmt.Sprintf("did you mean %q?", nearest)
	}
	return "use one of: " + strings.Join(known, ", ")
}

// distance counts the bytes to insert, delete or replace to turn a into b.
func distance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0]++
		for j := range len(b) {
			replace := diagonal
			if a[i] != b[j] {
				replace++
			}
			diagonal = row[j+1]
			row[j+1] = min(replace, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
