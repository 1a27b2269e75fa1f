package git

import (
	"cmp"
	"errors"
	"strings"
)

// Report is what a server did with a push.
type Report struct {
	Updated []string // refs
	Refused []string // refs, each with the server's reason
}

// The bands of an answer that has several. The one between them carries progress.
const dataBand, errorBand = "\x01", "\x03"

// ParseReport reads the answer to a push.
func ParseReport(body string) (report Report, err error) {
	lines, _, err := packets(body)
	if err == nil && len(lines) > 0 && !strings.HasPrefix(lines[0], "unpack ") {
		lines, err = fromBands(lines)
	}
	if err != nil || len(lines) < 2 || !strings.HasPrefix(lines[0], "unpack ") {
		return Report{}, cmp.Or(err, errors.New("it has none"))
	}
	for _, line := range lines[1:] {
		switch status, rest, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " "); status {
		case "ok":
			report.Updated = append(report.Updated, rest)
		case "ng":
			ref, reason, _ := strings.Cut(rest, " ")
			report.Refused = append(report.Refused, ref+" ("+reason+")")
		case "option":
		default:
			return Report{}, errMalformed
		}
	}
	return report, nil
}

func fromBands(outer []string) ([]string, error) {
	var data strings.Builder
	for _, packet := range outer {
		if message, fatal := strings.CutPrefix(packet, errorBand); fatal {
			return nil, errors.New(message)
		}
		if part, ok := strings.CutPrefix(packet, dataBand); ok {
			data.WriteString(part)
		}
	}
	lines, _, err := packets(data.String())
	return lines, err
}
