package events

import (
	"regexp"
	"strings"
)

// The headers of W3C Trace Context, and the limits that it sets on a tracestate.
const (
	TraceparentHeader = "Traceparent"
	TracestateHeader  = "Tracestate"

	maxTracestateBytes   = 512
	maxTracestateMembers = 32
)

var (
	traceparentSyntax = regexp.MustCompile(`^([0-9a-f]{2})(-([0-9a-f]{32})-([0-9a-f]{16})-[0-9a-f]{2})(-[^,]*)?$`)
	tracestateMember  = regexp.MustCompile(`^[a-z0-9][a-z0-9_*/@-]{0,255}=[ -+\--<>-~]{1,256}$`)
)

// Trace is the W3C trace context in which a call was asked for. It is no part of the call.
type Trace struct {
	Parent string `json:"traceparent"`
	State  string `json:"tracestate,omitzero"`
}

// ParseTrace returns the valid part of a trace context, or nil. As the standard has it, a faulty
// context is dropped and never fails a request.
func ParseTrace(parent, state string) *Trace {
	if parent == "" {
		return nil
	}
	parts := traceparentSyntax.FindStringSubmatch(strings.Trim(parent, " \t"))
	if parts == nil {
		return nil
	}
	version, fields, traceID, spanID, extension := parts[1], parts[2], parts[3], parts[4], parts[5]
	if version == "ff" || version == "00" && extension != "" || strings.Trim(traceID, "0") == "" || strings.Trim(spanID, "0") == "" {
		return nil
	}
	return &Trace{Parent: "00" + fields, State: validTracestate(state)}
}

// validTracestate keeps the well-formed members that fit. The most recent ones come first.
func validTracestate(state string) string {
	var members []string
	size := 0
	for member := range strings.SplitSeq(state, ",") {
		if member = strings.Trim(member, " \t"); !tracestateMember.MatchString(member) {
			continue
		}
		if size+len(member) > maxTracestateBytes || len(members) == maxTracestateMembers {
			break
		}
		members, size = append(members, member), size+len(member)+len(",")
	}
	return strings.Join(members, ",")
}
