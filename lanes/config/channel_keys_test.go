package config

import (
	"strings"
	"testing"
)

// A channel's keys are decoded after the others, which must not show.
func TestAnchorsReachAcrossAChannelsKeys(t *testing.T) {
	c := mustParse(t, `
targets:
  a: {url: &v "https://a.example", description: *v}
  b: {description: &v "https://b.example", url: *v}
  c: {description: &v later, url: "https://c.example"}
`)
	if got := c.Targets["a"].Description + " " + c.Targets["b"].Destination; got != "https://a.example https://b.example" {
		t.Errorf("got %s", got)
	}
}

func TestAMisspeltKeyOfAChannelIsNamed(t *testing.T) {
	for text, want := range map[string]string{
		"targets: {t: {ulr: 'https://a.example'}}":                                                     `targets.t: unknown key "ulr"; did you mean "url"?`,
		"targets: {t: {url: 'https://a.example', credential: {baerer: {env: A}}}}":                     `targets.t.credential: unknown key "baerer"; did you mean "bearer"?`,
		"targets: {t: {url: 'https://a.example', known_hosts: k}}":                                     "targets.t.known_hosts: this key is for SSH targets; remove it",
		"targets: {t: {url: 'https://a.example'}}\nactions: {a: {target: t, match: /, allow_dash: x}}": "actions.a.allow_dash: this key is for SSH targets; remove it",
	} {
		if _, err := Parse("inturn.yaml", []byte(text)); err == nil || !strings.HasSuffix(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
}
