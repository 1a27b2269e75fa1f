package api

import (
	"net/http"
	"strconv"
	"strings"
)

// MaxLaneName is the length of the longest lane name.
const MaxLaneName = 128

// Ref is a ticket's full name, written release-prod:42.
type Ref struct {
	Lane   string
	Ticket uint64
}

func (r Ref) String() string { return r.Lane + ":" + strconv.FormatUint(r.Ticket, 10) }

// ParseRef reads a ref. Its error is a *Problem.
func ParseRef(s string) (Ref, error) {
	lane, number, _ := strings.Cut(s, ":")
	ticket, err := strconv.ParseUint(number, 10, 64)
	if err != nil || ticket == 0 || !IsName(lane) {
		return Ref{}, Errorf(http.StatusBadRequest, "%.200q is not a ref; write LANE:TICKET, as in release-prod:42", s)
	}
	return Ref{lane, ticket}, nil
}

// IsName reports whether s keeps to the alphabet of lanes, a-z 0-9 - _, and so is safe in a shell,
// a URL and a subject. Agents, reviewers, targets and actions are named in it too.
func IsName(s string) bool {
	return s != "" && len(s) <= MaxLaneName && !strings.ContainsFunc(s, func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < '0' || r > '9') && r != '-' && r != '_'
	})
}
