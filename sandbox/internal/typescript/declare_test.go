package typescript

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/legion-go/legion/agent"
)

func TestTypes(t *testing.T) {
	for schema, want := range map[string]string{
		``:                            `unknown`,
		`{"type":`:                    `unknown`,
		`true`:                        `unknown`,
		`false`:                       `never`,
		`{"type":7}`:                  `unknown`,
		`{"type":["integer","null"]}`: `number | bigint | null`,
		`{"type":"integer","minimum":0,"maximum":255}`:                           `number`,
		`{"enum":[1,1234567890123456789]}`:                                       `1 | 1234567890123456789n`,
		`{"type":"string","nullable":true}`:                                      `string | null`,
		`{"enum":["a\"<",1,null,[true]]}`:                                        `"a\"<" | 1 | null | [true]`,
		`{"type":"string","const":"a"}`:                                          `"a"`,
		`{"type":"array"}`:                                                       `unknown[]`,
		`{"items":{"enum":[1,2]}}`:                                               `(1 | 2)[]`,
		`{"items":[{"const":1},{"const":2}]}`:                                    `[1, 2]`,
		`{"type":"array","prefixItems":[{"const":1}],"items":{"type":"string"}}`: `[1, ...string[]]`,
		`{"type":"object"}`:                                                      `Record<string, unknown>`,
		`{"type":"object","additionalProperties":{"type":"boolean"}}`:            `Record<string, boolean>`,
		`{"type":"object","additionalProperties":false}`:                         `{}`,
		`{"anyOf":[{"type":"string"},{"type":"null"},false]}`:                    `string | null`,
		`{"oneOf":[{"type":"string"},{}]}`:                                       `unknown`,
		`{"allOf":[{"enum":[1,2]},{"type":"number"},{}]}`:                        `(1 | 2) & number`,
		`{"$ref":"other.json#/a"}`:                                               `unknown`,
		`{"$ref":"#/$defs/missing"}`:                                             `unknown`,
	} {
		got := Declare([]agent.ToolSpec{{Name: "t", Returns: []byte(schema)}})
		if !strings.Contains(got, ": Promise<"+want+">;") {
			t.Errorf("%s: want %s in\n%s", schema, want, got)
		}
	}
}

func TestDeclare(t *testing.T) {
	got := Declare([]agent.ToolSpec{{
		Name:        "find-orders",
		Description: "Finds orders. */ evil() /*\n```\u2028Newest first.",
		Parameters: []byte(`{"type":"object","required":["where"],"properties":{
			"where":{"$ref":"#/$defs/filter"},
			"page size":{"type":"integer","description":"At most this many.","default":10,"maximum":50}},
			"$defs":{"filter":{"description":"A condition.",
				"properties":{"or":{"items":{"$ref":"#/$defs/filter"}}}}}}`),
		Returns: []byte(`{"$ref":"#/definitions/a~1filter",
				"definitions":{"a/filter":{"items":{"$ref":"#/definitions/filter"}},"filter":{"type":"string"}}}`),
	}, {
		Name:       "new",
		Parameters: []byte(`{"type":"object","properties":{"child":{"$ref":"#"}}}`),
	}})
	const want = `/** A condition. */
type Filter = {
  or?: Filter[];
};
type A1filter = Filter_2[];
type New = {
  child?: New;
};
type Filter_2 = string;
declare const tools: {
  /**
   * Finds orders. *\/ evil() /*
   * '''
   * Newest first.
   */
  "find-orders"(args: {
    where: Filter;
    /** At most this many. @default 10 @maximum 50 @integer */
    "page size"?: number | bigint;
  }): Promise<A1filter>;
  "new"(args?: {
    child?: New;
  }): Promise<unknown>;
};
`
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestOutputStaysProportionate(t *testing.T) {
	var defs []string
	for i := range 100 {
		defs = append(defs, fmt.Sprintf(`"d%d":{"anyOf":[{"$ref":"#/$defs/d%d"},{"items":{"$ref":"#/$defs/d%[2]d"}}]}`,
			i, i+1))
	}
	for _, schema := range []string{
		`{"$ref":"#/$defs/d0","$defs":{` + strings.Join(defs, ",") + `}}`,
		strings.Repeat(`{"type":["array","array"],"items":`, 100) + `{}` + strings.Repeat(`}`, 100),
		strings.Repeat(`{"properties":{"a":`, 2000) + `{}` + strings.Repeat(`}}`, 2000),
	} {
		if got := Declare([]agent.ToolSpec{{Name: "t", Returns: []byte(schema)}}); len(got) > len(schema) {
			t.Errorf("%d bytes of schema gave %d bytes", len(schema), len(got))
		}
	}
}

func FuzzComment(f *testing.F) {
	for _, text := range []string{"*/", "**//", "a\n/ b", "*\x00/", "````", "/\n*"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		got := comment(text, "")
		if got != "" && strings.Index(got, "*/") != len(got)-len("*/\n") || strings.Contains(got, "```") {
			t.Errorf("%q breaks out: %q", text, got)
		}
	})
}
