package drill

import (
	"encoding/xml"
	"fmt"
	"path"
	"strings"
)

type junitSuites struct {
	XMLName  xml.Name      `xml:"testsuites"`
	Name     string        `xml:"name,attr"`
	Tests    int           `xml:"tests,attr"`
	Failures int           `xml:"failures,attr"`
	Time     string        `xml:"time,attr"`
	Suites   []*junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Cases    []junitCase `xml:"testcase"`
}

type junitCase struct {
	Class   string        `xml:"classname,attr"`
	Name    string        `xml:"name,attr"`
	Time    string        `xml:"time,attr"`
	Failure *junitFailure `xml:"failure"`
}

type junitFailure struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// junit renders the report with a suite for each action.
func (r *Report) junit() ([]byte, error) {
	all := junitSuites{Name: "inturn drill", Tests: len(r.Cases), Failures: len(r.Failed()), Time: fmt.Sprintf("%.3f", r.Seconds)}
	suite := &junitSuite{}
	for _, c := range r.Cases {
		if c.Action != suite.Name {
			suite = &junitSuite{Name: c.Action}
			all.Suites = append(all.Suites, suite)
		}
		entry := junitCase{Class: c.Action, Name: path.Base(c.Folder), Time: fmt.Sprintf("%.3f", c.Seconds)}
		if !c.Passed() {
			entry.Failure = &junitFailure{Message: c.Disagreements[0], Text: strings.Join(c.Disagreements, "\n")}
			suite.Failures++
		}
		suite.Tests++
		suite.Cases = append(suite.Cases, entry)
	}
	document, err := xml.MarshalIndent(all, "", "  ")
	return fmt.Appendf(nil, "%s%s\n", xml.Header, document), err
}
