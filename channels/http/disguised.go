package http

import (
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

var (
	// awsRead matches the operations that change nothing, by AWS's own naming. Those that mint
	// credentials start with Get as well, and awsMint takes them out.
	awsRead = regexp.MustCompile(`^(?:[\w.]+\.)?(?:Describe|List|Get|BatchGet|Lookup|Search|Query|Scan)\w*$`)
	awsMint = regexp.MustCompile(`Token|Credentials`)

	mutationStart = regexp.MustCompile(`\bmutation\b[^{]*\{`)
)

// asksAWSToWrite reports whether the call names an operation that is not plainly a read. AWS's query
// APIs, such as EC2, IAM and SQS, run any operation on a GET.
func (c *parsedCall) asksAWSToWrite(r *rules) bool {
	operations := slices.Concat(formValues(c.query, "Action"), formValues(c.query, "Operation"))
	if mayBeForm(c.mediaType(r)) {
		operations = append(operations, formValues(string(c.Body), "Action")...)
	}
	for name, value := range c.Headers {
		if sameHeader(name, "X-Amz-Target") {
			operations = append(operations, value)
		}
	}
	return slices.ContainsFunc(operations, func(name string) bool { return !awsRead.MatchString(name) || awsMint.MatchString(name) })
}

// carriesMutation reports whether the call plainly holds a GraphQL mutation, on a path that no
// action says takes GraphQL.
func (c *parsedCall) carriesMutation(r *rules) bool {
	documents := formValues(c.query, "query")
	switch media := c.mediaType(r); {
	case len(c.Body) == 0:
	case media == "application/graphql":
		documents = append(documents, string(c.Body))
	case media == formType:
		documents = append(documents, formValues(string(c.Body), "query")...)
	default:
		for _, request := range gjson.ParseBytes(c.Body).Array() { // one object counts as a batch of one
			request.ForEach(func(name, value gjson.Result) bool {
				if strings.EqualFold(name.Str, "query") {
					documents = append(documents, value.Str)
				}
				return true
			})
		}
	}
	return slices.ContainsFunc(documents, func(document string) bool { return mutationStart.MatchString(document) && mayMutate(document) })
}

// formValues returns every value that a forgiving server might find under a name.
func formValues(encoded, name string) (values []string) {
	for pair := range strings.FieldsFuncSeq(encoded, func(r rune) bool { return r == '&' || r == ';' }) {
		if key, value, _ := strings.Cut(pair, "="); strings.EqualFold(strings.TrimSpace(unescapeLeniently(key)), name) {
			values = append(values, unescapeLeniently(value))
		}
	}
	return values
}
