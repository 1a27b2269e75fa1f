package section_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/inturn-gateway/inturn/channels/section"
)

const (
	formType      = "application/x-www-form-urlencoded; charset=utf-8"
	multipartType = "multipart/form-data; boundary=b"
	upload        = "--b\r\nContent-Disposition: form-data; name=\"purpose\"\r\n\r\nreceipt\r\n" +
		"--b\r\nContent-Disposition: form-data; name=\"file\"; filename=\"a.png\"\r\nContent-Type: image/png\r\n\r\n\x89\x00\x01\r\n--b--\r\n"
)

func TestBodyIsDecoded(t *testing.T) {
	for name, test := range map[string]struct {
		mediaType, body string
		want            section.Section
	}{
		"JSON keeps its numbers, order and escapes": {"", `{"z":12345678901234567890.10,"a":["\u003c"]}` + "\n", section.Section{
			Kind: section.JSON, Content: "{\n  \"z\": 12345678901234567890.10,\n  \"a\": [\n    \"\\u003c\"\n  ]\n}",
		}},
		"JSON under curl's default type": {formType, `{"a":1}`, section.Section{Kind: section.JSON, Content: "{\n  \"a\": 1\n}"}},
		"a form that looks like JSON": {formType, `["&amount=9&"]`, section.Section{
			Kind: section.Fields, Fields: []section.Field{{Name: `["`}, {Name: "amount", Value: "9"}, {Name: `"]`}},
		}},
		"a form keeps its order and repeats": {formType, "b=1%0A2&a%5Bx%5D=caf%E9&b=3", section.Section{
			Kind: section.Fields, Fields: []section.Field{{Name: "b", Value: "1\n2"}, {Name: "a[x]", Value: "caf\xe9"}, {Name: "b", Value: "3"}},
		}},
		"multipart": {multipartType, upload, section.Section{Kind: section.Fields, Fields: []section.Field{
			{Name: "purpose", Value: "receipt"},
			{Name: "file", Value: "\x89\x00\x01", Binary: true, Detail: `Content-Disposition: form-data; name="file"; filename="a.png"; Content-Type: image/png`},
		}}},
	} {
		test.want.Label, test.want.Source = "body", test.body
		if diff := cmp.Diff([]section.Section{test.want}, section.Body("body", test.mediaType, test.body)); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestBodyThatDoesNotDecodeIsShownWhole(t *testing.T) {
	for name, test := range map[string]struct {
		mediaType, body string
		want            section.Kind
	}{
		"one Latin-1 byte":       {"", "echo caf\xe9", section.Text},
		"a picture":              {"image/png", "\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR\x00\x00\x00\x01", section.Bytes},
		"two JSON values":        {"application/json", `{"a":1}{"a":2}`, section.Text},
		"very deep JSON":         {"application/json", strings.Repeat("[", 5000) + strings.Repeat("]", 5000), section.Text},
		"a bad escape":           {formType, "a=%zz", section.Text},
		"text before the parts":  {multipartType, "amount=9\r\n" + upload, section.Text},
		"a part after the close": {multipartType, upload + upload, section.Text},
		"parts with no close":    {multipartType, strings.TrimSuffix(upload, "--\r\n"), section.Text},
	} {
		if diff := cmp.Diff(section.Of("body", test.want, test.body), section.Body("body", test.mediaType, test.body)); diff != "" {
			t.Errorf("%s: %.500s", name, diff)
		}
	}
}

func TestBodyWarns(t *testing.T) {
	for body, want := range map[string]string{
		`{"amount":1,"amount":9}`: "the same name twice",
		"k8s\x00\x0a\x15\x0a\x07apps/v1\x12\x0aDeployment\x12\x02\x0a\x00": "a Kubernetes Deployment (apps/v1) in protobuf, which cannot be read",
		"k8s\x00\x0a\x0f\x0a\x02v1\x12\x09Pod. Safe":                       "a Kubernetes object in protobuf",
		"k8s\x00\x0a\x7f": "a Kubernetes object in protobuf",
	} {
		got := section.Body("body", "", body)
		if len(got) != 2 || got[0].Kind != section.Warning || !strings.Contains(got[0].Content, want) || got[1].Exact() != body {
			t.Errorf("%q gave %+v, want a warning of %q and then the body", body, got, want)
		}
	}
}
