package config_test

import (
	"errors"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/legion-go/legion/config"
)

// FuzzLoad checks that any file either loads or is refused, with a line for each mistake.
func FuzzLoad(f *testing.F) {
	sample, err := os.ReadFile("testdata/full.yaml")
	if err != nil {
		f.Fatal(err)
	}
	f.Add(string(sample))
	f.Add("x-a: &a {model: 'openai:m'}\nagents: {a: {<<: *a, tools: [t]}}\n" +
		"tools: {t: {mcp: {url: '${U}'}, approval: {argument: a, in: [b]}}}")
	located := regexp.MustCompile(`legion\.yaml:\d+: |^there are more mistakes`)
	f.Fuzz(func(t *testing.T, source string) {
		err := loadError(t, source)
		if err == nil {
			return
		}
		for line := range strings.SplitSeq(err.Error(), "\n") {
			if !errors.Is(err, config.ErrInvalid) || !located.MatchString(line) {
				t.Errorf("got %v", err)
			}
		}
	})
}
