package sandbox_test

import (
	"strings"
	"testing"

	"github.com/legion-go/legion/agent"
)

func TestDescribe(t *testing.T) {
	got := newSandbox(t).Describe([]agent.ToolSpec{
		{Name: "ping", Parameters: []byte(`{"type":"object","properties":{}}`)},
	})
	const want = "```ts\ndeclare const tools: {\n  ping(args?: {}): Promise<unknown>;\n};\n" +
		"declare function sleep(ms: number): Promise<void>;\n```"
	if !strings.HasPrefix(got, "Write plain JavaScript") || !strings.HasSuffix(got, want) {
		t.Errorf("got:\n%s", got)
	}
}

func TestTheModelIsToldHowALongDecimalBehaves(t *testing.T) {
	box := newSandbox(t)
	const test = `x instanceof Number`
	if rules := box.Describe(nil); !strings.Contains(rules, `typeof is "object"`) || !strings.Contains(rules, test) {
		t.Errorf("got:\n%s", rules)
	}
	code := `const x = JSON.parse("33.3333333333333333"); [typeof x, ` + test + `]`
	wantResult(t, run(t, box, snippet(code)), `["object",true]`)
}
