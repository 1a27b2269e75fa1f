package section

import (
	"errors"
	"io"
	"maps"
	"mime/multipart"
	"net/url"
	"slices"
	"strings"
)

// Form decodes a form or a query, in its order. It gives nil unless all of it decodes.
func Form(label, encoded string) []Section {
	var fields []Field
	for pair := range strings.SplitSeq(encoded, "&") {
		rawName, rawValue, _ := strings.Cut(pair, "=")
		name, nameErr := url.QueryUnescape(rawName)
		value, valueErr := url.QueryUnescape(rawValue)
		if nameErr != nil || valueErr != nil {
			return nil
		}
		if pair != "" {
			fields = append(fields, Field{Name: name, Value: value, Binary: !IsText(value)})
		}
	}
	return decodedFields(label, fields, encoded)
}

// multipartBody gives nil unless the parts account for the whole body. Text before the first
// boundary or after the last is ignored by most programs, but not by all.
func multipartBody(label, boundary, body string) []Section {
	parts, after, closed := strings.Cut(body, "\n--"+boundary+"--")
	opened := strings.HasPrefix(body, "--"+boundary+"\r\n") || strings.HasPrefix(body, "--"+boundary+"\n")
	if !opened || !closed || strings.TrimSpace(after) != "" {
		return nil
	}
	var fields []Field
	for reader := multipart.NewReader(strings.NewReader(body), boundary); ; {
		part, err := reader.NextRawPart()
		// The reader also gives EOF for a last part whose headers never end.
		if errors.Is(err, io.EOF) && len(fields) == strings.Count(parts, "--"+boundary) {
			return decodedFields(label, fields, body)
		} else if err != nil {
			return nil
		}
		value, err := io.ReadAll(part)
		if err != nil {
			return nil
		}
		fields = append(fields, Field{Name: part.FormName(), Value: string(value), Detail: partHeaders(part), Binary: !IsText(string(value))})
	}
}

// partHeaders lists a part's headers, unless all that they say is the name of the field.
func partHeaders(part *multipart.Part) string {
	var lines []string
	plain := []string{`form-data; name="` + part.FormName() + `"`, "form-data; name=" + part.FormName()}
	for _, name := range slices.Sorted(maps.Keys(part.Header)) {
		for _, value := range part.Header[name] {
			if name != "Content-Disposition" || !slices.Contains(plain, value) {
				lines = append(lines, name+": "+value)
			}
		}
	}
	return strings.Join(lines, "; ")
}

func decodedFields(label string, fields []Field, source string) []Section {
	if len(fields) == 0 {
		return nil
	}
	return []Section{{Label: label, Kind: Fields, Fields: fields, Source: source}}
}
