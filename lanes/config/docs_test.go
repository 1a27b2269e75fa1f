package config

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestTheReferenceIsTrue(t *testing.T) {
	page, err := os.ReadFile("../../docs/configuration.md")
	if err != nil {
		t.Fatal(err)
	}
	examples := "ssh_config: none\n"
	for _, block := range regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllSubmatch(page, -1) {
		examples += string(block[1])
	}
	if cfg, err := Parse("configuration.md", []byte(examples)); err != nil || len(cfg.Actions) == 0 {
		t.Errorf("the examples do not make a configuration: %v", err)
	}
	for _, key := range regexp.MustCompile(`"(\w+)": \{\n\s+"(type|description)"`).FindAllSubmatch(Schema(), -1) {
		if name := string(key[1]); !slices.Contains([]string{"items", "properties", "additionalProperties"}, name) && !strings.Contains(string(page), name) {
			t.Errorf("the key %s is not documented", name)
		}
	}
}
