package page

import (
	"strings"
	"unicode/utf8"

	"github.com/inturn-gateway/inturn/channels/describe"
	"github.com/inturn-gateway/inturn/lanes/api"
)

// The page asks again and again for the output of a call in flight, and shows only its end.
const (
	outputLines = 15
	outputBytes = 1500
)

// outputView is the latest output of a call in flight.
type outputView struct {
	Sections  []sectionView `json:"sections"`
	Truncated bool          `json:"truncated,omitzero"`
}

func viewOutput(output *api.Result) *outputView {
	sections := describe.Result(output)
	if len(sections) == 0 {
		return nil
	}
	for i := range sections {
		sections[i].Content, sections[i].Source = lastLines(sections[i].Content), ""
	}
	return &outputView{viewSections(sections), output.Truncated}
}

func lastLines(text string) string {
	start := max(len(text)-outputBytes, 0)
	for start > 0 && start < len(text) && !utf8.RuneStart(text[start]) {
		start++
	}
	lines := strings.SplitAfter(text[start:], "\n")
	return strings.Join(lines[max(len(lines)-outputLines-1, 0):], "")
}
