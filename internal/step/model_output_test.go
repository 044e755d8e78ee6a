package step

import (
	"strings"
	"testing"

	"github.com/legion-go/legion/internal/schema"
)

func TestAStructuredReplyIsFoundInWhatModelsPutAroundIt(t *testing.T) {
	const (
		object = `{"type":"object","properties":{"ok":{"type":"boolean"},"note":{"type":"string"}}}`
		list   = `{"type":"array"}`
		number = `{"type":"number"}`
		want   = `{"ok":true}`
	)
	for _, c := range []struct{ schema, reply, want string }{
		{object, ` {"ok": true} `, want},
		{object, "<think>Maybe {\"ok\": false}? No.</think>\n{\"ok\": true}", want},
		{object, "The server dropped the opening tag.</think>{\"ok\": true}", want},
		{object, "<THINKING>hm</THINKING>\n```json\n{\"ok\": true}\n```", want},
		{object, "```JSON\n{\"ok\": true}\n```", want},
		{object, "```jsonc\r\n{\"ok\": true}\r\n```\r\n", want},
		{object, "~~~\n{\"ok\": true}\n~~~", want},
		{object, `Here is the verdict: {"ok": true}`, want},
		{object, "As [1] and the {name} field show:\n```javascript\n{\"ok\": true}\n```\nHope that helps!", want},
		{object, "\uFEFF{\"ok\": true}", want},
		{object, `{"note": "</think> and a fence: ` + "```" + `"}`, `{"note":"</think> and a fence: ` + "```" + `"}`},
		{object, "```json\n{\"note\": \"</think>\"}\n```", `{"note":"</think>"}`},
		{object, `Sure! {"ok": true} Anything else?`, want},
		{object, `The verdict is {"ok": true}`, want},
		{list, `The ids are: [1, 2]`, `[1,2]`},
		{list, `See [3]: [{"id": 1}]`, `[{"id":1}]`},
		{number, "<think>6 times 7</think> 42", `42`},
		{number, "```json\n42\n```", `42`},

		// Each of these could be read in more than one way, or only by guessing.
		{object, `Either {"ok": true} or {"ok": false}`, ""},
		{object, `I cannot approve. Had it been valid I would return {"ok": true}.`, ""},
		{object, `<reasoning>Then: {"ok": true}</reasoning> No refund.`, ""},
		{object, `<think>Perhaps {"ok": true}`, ""},
		{object, `{"verdict": oops, "inner": {"ok": true}}`, ""},
		{object, `{'verdict': {"ok": true}}`, ""},
		{object, `{"results": [{"ok": true}`, ""},
		{object, `It is {"ok": "yes"}`, ""},
		{object, `No JSON here.`, ""},
		{object, strings.Repeat("[x", 100_000), ""},
		{number, `About 42, or 43`, ""},
	} {
		output, err := schema.Resolve([]byte(c.schema))
		if err != nil {
			t.Fatal(err)
		}
		d := &Definition{output: output, Limits: Limits{JSONDepth: 200}}
		got, err := d.resultOf(c.reply)
		if string(got) != c.want || (err == nil) != (c.want != "") {
			t.Errorf("%.100q gave %s, %v; want %s", c.reply, got, err, c.want)
		}
	}
}
