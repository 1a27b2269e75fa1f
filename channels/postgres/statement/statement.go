// Package statement reads as much of PostgreSQL's syntax as it takes to check a call before it has a ticket.
package statement

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Statement is what can be told of one SQL statement without the database.
//
// Only its first words guard anything, and no setting changes how those are read. The other checks
// spare a reviewer a card that could only fail: the database refuses a second statement itself.
type Statement struct {
	Params []int // the n of each $n

	words   []string // the first few tokens, in lower case
	several bool     // another statement follows
}

const leadingWords = 4 // as in CREATE OR REPLACE FUNCTION

// Parse reads the first statement of sql.
func Parse(sql string) Statement {
	var s Statement
	depth, ended := 0, false
	for token := range tokens(sql) {
		switch {
		case token == ";":
			ended = depth == 0 && len(s.words) > 0 && !s.definesRoutine()
			continue
		case ended:
			s.several = true
			return s
		case token == "(":
			depth++
		case token == ")":
			depth--
		case len(token) > 1 && token[0] == '$' && isDigit(token[1]) && !s.definesRoutine() && !s.begins("prepare"):
			n, _ := strconv.Atoi(token[1:]) // Out of range, it is the largest int.
			s.Params = append(s.Params, n)
		}
		if len(s.words) < leadingWords {
			s.words = append(s.words, strings.ToLower(token))
		}
	}
	return s
}

func (s Statement) begins(words ...string) bool {
	return len(s.words) >= len(words) && slices.Equal(s.words[:len(words)], words)
}

func (s Statement) isOneOf(verbs ...string) bool {
	return len(s.words) > 0 && slices.Contains(verbs, s.words[0])
}

// definesRoutine reports whether the statement may have a body with semicolons and parameters of its own.
func (s Statement) definesRoutine() bool {
	return s.begins("create", "function") || s.begins("create", "or", "replace", "function") ||
		s.begins("create", "procedure") || s.begins("create", "or", "replace", "procedure")
}

func (s Statement) controlsTransaction() bool {
	return s.isOneOf("begin", "start", "commit", "end", "rollback", "abort", "savepoint", "release") ||
		s.begins("prepare", "transaction") || s.begins("set", "transaction")
}

// Verb returns the first word in capitals, or "" if the statement begins with something else.
func (s Statement) Verb() string {
	if len(s.words) == 0 || span(s.words[0], isLetter) < len(s.words[0]) {
		return ""
	}
	return strings.ToUpper(s.words[0])
}

var errNoStatement = errors.New("holds no SQL statement")

// CheckSelect also refuses what a read-only transaction still allows, such as COPY TO, DO and LOCK.
// Its error is a sentence without the subject.
func (s Statement) CheckSelect() error {
	switch {
	case len(s.words) == 0:
		return errNoStatement
	case s.several:
		return errors.New("holds more than one statement; send each in a call of its own")
	case !s.isOneOf("select", "with", "values", "table", "show", "explain", "("):
		return errors.New("must begin with SELECT, WITH, VALUES, TABLE, SHOW or EXPLAIN; send any other statement as execute")
	}
	return nil
}

// CheckExecute is CheckSelect for a statement that may write. A limited one has max_rows.
func (s Statement) CheckExecute(limited bool) error {
	switch {
	case len(s.words) == 0:
		return errNoStatement
	case s.controlsTransaction():
		return fmt.Errorf("controls the transaction with %s; leave it out, as the gateway runs all statements in one transaction and commits it", s.Verb())
	case s.several:
		return errors.New("holds more than one statement; give them as a list, which runs in one transaction")
	case s.isOneOf("copy"):
		return errors.New("is a COPY, which the gateway does not carry; use INSERT or SELECT")
	case limited && (s.isOneOf("truncate") || s.begins("drop", "table")):
		return fmt.Errorf("is a %s, whose rows cannot be counted; use DELETE, or leave out max_rows", s.Verb())
	}
	return nil
}

// HasPlan reports whether the statement is one that only queries or changes rows, which EXPLAIN can plan.
func (s Statement) HasPlan() bool {
	return s.isOneOf("select", "insert", "update", "delete", "merge", "with", "values", "table")
}
