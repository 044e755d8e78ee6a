package schema

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestACircleOfReferencesIsRefused(t *testing.T) {
	for _, source := range []string{
		`{"$ref": "#"}`,
		`{"properties": {"x": {"$ref": "#/$defs/N"}},
			"$defs": {"N": {"anyOf": [{"type": "string"}, {"$ref": "#/$defs/N"}]}}}`,
		`{"$defs": {"a/b": {"not": {"$ref": "#/$defs/c%20d"}}, "c d": {"if": {"$ref": "#/$defs/a~1b"}}}}`,
		`{"dependentSchemas": {"x": {"$ref": "#"}}}`,
		`{"$defs": {"a": {"$anchor": "top", "allOf": [{"$ref": "#top"}]}}}`,
		`{"$dynamicAnchor": "top", "oneOf": [{"$dynamicRef": "#top"}]}`,
		`{"$id": "https://example.com/a", "$ref": "b", "$defs": {"b": {"$id": "b", "$ref": "https://example.com/a"}}}`,
		`{"$id": "urn:example:a", "else": {"$ref": "urn:example:a"}}`,
	} {
		if _, err := Resolve([]byte(source)); err == nil || !strings.Contains(err.Error(), "circle") {
			t.Errorf("%s gives %v", source, err)
		}
	}
}

func TestATreeMayReferToItself(t *testing.T) {
	tree, err := Resolve([]byte(`{"$ref": "#/$defs/node", "$defs": {"node": {"anyOf": [{"type": "string"},
		{"type": "array", "items": {"$ref": "#"}},
			{"type": "object", "properties": {"not": {"$ref": "#/$defs/node"}}}]}}}`))
	if err != nil {
		t.Fatal(err)
	}
	if tree.check([]byte(`[{"not":["leaf"]}]`)) != nil || tree.check([]byte(`[true]`)) == nil {
		t.Error("the schema does not tell a tree from another value")
	}
}

func mustResolve(t *testing.T, source string) *Schema {
	t.Helper()
	s, err := ResolveParameters([]byte(source))
	if err != nil {
		t.Fatalf("%s: %v", source, err)
	}
	return s
}

func TestEveryDialectAcceptsACorrectCallAndRefusesAWrongOne(t *testing.T) {
	draft := func(name string) string { return `{"$schema":"http://json-schema.org/` + name + `/schema#",` }
	for _, c := range []struct{ schema, good, bad string }{
		{draft("draft-03") + `"properties":{"a":{"type":"any","required":true}}}`, `{"a":1}`, `{}`},
		{
			draft("draft-04") + `"id":"http://x/s","properties":{"a":{"id":"a","minimum":1,"exclusiveMinimum":true}}}`,
			`{"a":2}`,
			`{"a":1}`,
		},
		{
			draft("draft-04") + `"properties":{"id":{"$ref":"#n"}},"definitions":{"n":{"id":"#n","type":"number"}}}`,
			`{"id":2}`,
			`{"id":true}`,
		},
		{
			draft("draft-04") + `"properties":{"a":{"id":"urn:x:A","type":"boolean"},"b":{"$ref":"urn:x:A"}}}`,
			`{"b":true}`,
			`{"b":1}`,
		},
		{
			`{"$ref":"#/components/schemas/In","components":{"schemas":{"In":{"type":"object",
				"properties":{"a":{"type":"number","nullable":true,"minimum":1,"exclusiveMinimum":true}}}}}}`,
			`{"a":null}`,
			`{"a":1}`,
		},
		{`{"properties":{"a":{"type":"ARRAY","minItems":"1"}}}`, `{"a":[1]}`, `{"a":[]}`},
		{`{"properties":{"a":{"pattern":"^5\\skg$"}}}`, `{"a":"5\u00a0kg"}`, `{"a":"5_kg"}`},
		{
			draft("draft-06") + `"properties":{"a":{"$id":"#/properties/a","const":1}},"dependencies":{"a":["b"]}}`,
			`{"a":1,"b":1}`,
			`{"a":1}`,
		},
		{
			draft("draft-07") +
				`"properties":{"a":{"items":[{"type":"string"},{"$ref":"#/properties/a/items/0"}],
					"additionalItems":false}}}`,
			`{"a":["x","y"]}`,
			`{"a":["x","y","z"]}`,
		},
		{
			draft("draft-07") +
				`"properties":{"a":{"$ref":"#/definitions/n","type":"object"}},"definitions":{"n":{"type":"number"}}}`,
			`{"a":1}`,
			`{"a":{}}`,
		},
		{
			draft("draft-07") + `"properties":{"a":{"type":"string","format":"date-time"}}}`,
			`{"a":"2026-01-02 03:04"}`,
			`{"a":1}`,
		},
		{
			draft("draft/2019-09") +
				`"$recursiveAnchor":true,"properties":{"a":{"$recursiveRef":"#"}},"unevaluatedProperties":false}`,
			`{"a":{"a":{}}}`,
			`{"a":{"b":1}}`,
		},
		{
			`{"$schema":"https://example.com/own","$ref":"#/$defs/In",
				"$defs":{"In":{"type":"object","required":["a"]}}}`,
			`{"a":1}`,
			`{}`,
		},
		// OpenAPI 3.0, Google's dialect, and what PHP, Go and YAML make of nothing.
		{
			`{"properties":{"a":{"type":"string","enum":["x"],"nullable":true,"example":"x","examples":{"one":{}}}}}`,
			`{"a":null}`,
			`{"a":"y"}`,
		},
		{
			`{"properties":{"a":{"nullable":true,"allOf":[{"$ref":"#/$defs/n"}]}},"$defs":{"n":{"type":"number"}}}`,
			`{"a":null}`,
			`{"a":true}`,
		},
		{`{"type":"OBJECT","properties":{"a":{"type":"ARRAY"}},"required":["a","a"]}`, `{"a":[]}`, `{"a":1}`},
		{`{"type":["object","null"],"properties":[],"required":null,"description":null}`, `{}`, `1`},
		{`{"properties":{"a":{"type":["string",null]},"b":null}}`, `{"a":null,"b":1}`, `{"a":1}`},
		// Patterns from JavaScript.
		{`{"properties":{"a":{"pattern":"^(?!\\.)(?!.*\\.\\.)[\\w.]+@x$"}}}`, `{"a":"a.b@x"}`, `{"a":"a..b@x"}`},
		{`{"properties":{"a":{"pattern":"^[\\u4e00-\\u9fff]+$"}}}`, `{"a":"订单"}`, `{"a":"u4"}`},
		// Numbers are exact.
		{`{"properties":{"a":{"multipleOf":0.01}}}`, `{"a":19.99}`, `{"a":19.991}`},
		{`{"properties":{"a":{"maximum":9007199254740992}}}`, `{"a":9007199254740992}`, `{"a":9007199254740993}`},
		{`{"properties":{"a":{"minimum":0}}}`, `{"a":1e300}`, `{"a":1e999999}`},
	} {
		s := mustResolve(t, c.schema)
		if _, err := s.Conform([]byte(c.good)); err != nil {
			t.Errorf("%s refuses %s: %v", s.JSON, c.good, err)
		}
		if _, err := s.Conform([]byte(c.bad)); err == nil {
			t.Errorf("%s accepts %s", s.JSON, c.bad)
		}
		if again := mustResolve(t, string(s.JSON)); string(again.JSON) != string(s.JSON) {
			t.Errorf("%s became %s", s.JSON, again.JSON)
		}
	}
}

func TestASchemaOfTodayIsLeftAsItIs(t *testing.T) {
	const source = `{"type":"object","properties":{"z":{"enum":[null,{"type":"X"}],"default":null},` +
		`"nullable":{"type":"integer"},"$id":true},"required":["z"]}`
	if got := mustResolve(t, source).JSON; string(got) != source {
		t.Errorf("got %s", got)
	}
}

func TestAValueIsMendedOnlyWhereTheSchemaLeavesNoDoubt(t *testing.T) {
	s := mustResolve(t, `{"properties":{
		"tags":{"anyOf":[{"type":"array","items":{"type":"string"}},{"type":"null"}]},
		"order":{"$ref":"#/$defs/order"}, "count":{"type":"integer"},
			"price":{"type":"number"}, "rush":{"type":"boolean"},
		"either":{"type":["string","array"]}, "code":{"anyOf":[{"enum":["1"]},{"type":"integer"}]}, "free":{}},
		"$defs":{"order":{"type":"object","properties":{"ids":{"type":"array","items":{"type":"integer"}}}}}}`)
	for _, c := range []struct{ written, want string }{
		{`{"tags":"[\"late\", \"[1]\"]"}`, `{"tags":["late","[1]"]}`},
		{`{"order":"{\"z\":1,\"ids\":\"[12345678901234567891]\"}"}`, `{"order":{"z":1,"ids":[12345678901234567891]}}`},
		{`"{\"count\":1}"`, `{"count":1}`},
		{`{"price":3.0,"count":3.0,"order":{"ids":[1e3]}}`, `{"price":3.0,"count":3,"order":{"ids":[1000]}}`},
		{
			`{"count":"7","rush":"true","either":"[1]","code":"1","free":"[1]"}`,
			`{"count":7,"rush":true,"either":"[1]","code":"1","free":"[1]"}`,
		},
		{`{"tags":"late"}`, ""},
		{`{"count":3.5}`, ""},
		{`{"count":"007"}`, ""},
		{`{"rush":"1"}`, ""},
		{`{"order":"[1]"}`, ""},
	} {
		if got, err := s.Conform([]byte(c.written)); string(got) != c.want {
			t.Errorf("%s became %s, %v", c.written, got, err)
		}
	}
}

func TestASchemaReadsNoFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "other.json")
	if err := os.WriteFile(path, []byte("{}"), 0o600); err != nil {
		t.Fatal(err)
	}
	_, err := Resolve([]byte(`{"$ref":"file://` + filepath.ToSlash(path) + `"}`))
	if err == nil || !strings.Contains(err.Error(), "another document") {
		t.Errorf("got %v", err)
	}
}
