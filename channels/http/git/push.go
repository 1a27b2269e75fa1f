// Package git reads a push and its report, as git's smart protocol carries them over HTTP. See
// gitprotocol-pack(5).
package git

import (
	"errors"
	"regexp"
	"strconv"
	"strings"
)

// The media types of a push and of its answer.
const (
	PushType   = "application/x-git-receive-pack-request"
	ReportType = "application/x-git-receive-pack-result"
)

// Push is what a client asks a server to do.
type Push struct {
	Updates   []Update
	Options   []string // as given with git push -o
	PackBytes int
}

// Update moves a ref from one commit to another.
type Update struct{ Ref, Old, New string }

// Creates reports whether the ref does not exist yet.
func (u Update) Creates() bool { return strings.Trim(u.Old, "0") == "" }

// Deletes reports whether the ref is removed.
func (u Update) Deletes() bool { return strings.Trim(u.New, "0") == "" }

var (
	errMalformed = errors.New("it does not follow git's protocol")

	command = regexp.MustCompile(`^([[:xdigit:]]{40}|[[:xdigit:]]{64}) ([[:xdigit:]]{40}|[[:xdigit:]]{64}) ([^\x00\n]+)$`)
)

// ParsePush reads the body of a push. It refuses what it does not understand, such as a signed push,
// so that no update goes unseen.
func ParsePush(body string) (push Push, err error) {
	lines, rest, err := packets(body)
	if err != nil {
		return Push{}, err
	}
	hasOptions := false
	for _, line := range lines {
		line, capabilities, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "\x00")
		hasOptions = hasOptions || strings.Contains(capabilities+" ", "push-options ")
		switch parts := command.FindStringSubmatch(line); {
		case parts != nil:
			push.Updates = append(push.Updates, Update{Old: parts[1], New: parts[2], Ref: parts[3]})
		case !strings.HasPrefix(line, "shallow "):
			return Push{}, errMalformed
		}
	}
	if hasOptions {
		push.Options, rest, err = packets(rest)
	}
	push.PackBytes = len(rest)
	return push, err
}

// packets reads lines that each start with their length, up to a flush packet.
func packets(text string) (lines []string, rest string, _ error) {
	const prefix = 4
	for len(text) >= prefix {
		length, err := strconv.ParseUint(text[:prefix], 16, 16)
		size := int(length)
		if err == nil && size == 0 {
			return lines, text[prefix:], nil
		}
		if err != nil || size < prefix || size > len(text) {
			break
		}
		lines, text = append(lines, text[prefix:size]), text[size:]
	}
	return nil, "", errMalformed
}
