package config_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"go.yaml.in/yaml/v4"

	"github.com/legion-go/legion/config"
)

var update = flag.Bool("update", false, "rewrite legion.schema.json")

func TestTheCommittedSchemaIsCurrent(t *testing.T) {
	const path = "../legion.schema.json"
	if *update {
		must(t, os.WriteFile(path, config.Schema(), 0o644))
	}
	committed, err := os.ReadFile(path)
	must(t, err)
	if !bytes.Equal(committed, config.Schema()) {
		t.Error("legion.schema.json is out of date: run go test ./config -run Schema -update")
	}
}

func schema(t *testing.T) *jsonschema.Schema {
	var s jsonschema.Schema
	must(t, json.Unmarshal(config.Schema(), &s))
	return &s
}

func againstSchema(t *testing.T, source string) error {
	resolved, err := schema(t).Resolve(nil)
	must(t, err)
	var value any
	must(t, yaml.Unmarshal([]byte(source), &value))
	return resolved.Validate(value)
}

func TestTheSchemaJudgesFiles(t *testing.T) {
	for _, source := range []string{
		readSample(t), "lease: ${L}\nrecovery: ${R}\nlog:\n  level: ${V}\nlimits:\n  id_length: ${N}",
	} {
		must(t, againstSchema(t, source))
	}
	for _, source := range []string{
		"leas: 5s", "lease: 5", "log: {format: xml}", "agents: {a: {}}", "recovery: {max_attempts: many}",
		"tools: {t: {http: {}}}",
	} {
		if againstSchema(t, source) == nil {
			t.Errorf("the schema admits %s", source)
		}
	}
}

func manual(t *testing.T) string {
	page, err := os.ReadFile("../docs/configuration.md")
	must(t, err)
	return string(page)
}

func TestTheManualsExamplesLoad(t *testing.T) {
	examples := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(manual(t), -1)
	if len(examples) == 0 {
		t.Fatal("the manual has no examples")
	}
	for _, example := range examples {
		load(t, example[1], withReturns)
		must(t, againstSchema(t, example[1]))
	}
}

func TestTheManualListsEveryKey(t *testing.T) {
	firstColumn := strings.Join(regexp.MustCompile(`(?m)^\|[^|]*`).FindAllString(manual(t), -1), "")
	var visit func(s *jsonschema.Schema)
	visit = func(s *jsonschema.Schema) {
		if s == nil {
			return
		}
		for key, inner := range s.Properties {
			if !strings.Contains(firstColumn, "`"+key+"`") || inner.Description == "" {
				t.Errorf("the key %s lacks a row in the manual or a description in the schema", key)
			}
			visit(inner)
		}
		for _, inner := range append(s.AnyOf, s.Items, s.AdditionalProperties) {
			visit(inner)
		}
	}
	visit(schema(t))
}
