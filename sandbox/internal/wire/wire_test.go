package wire

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/legion-go/legion/agent"
)

type bindings = map[string]json.RawMessage

var snippet = &agent.Snippet{
	Code: "\x00", Tools: []string{"a"}, Bindings: bindings{"old": []byte(`1`), "gone": []byte(`2`)}, KeepBindings: true,
	Now: time.UnixMilli(-5), Seed: 1<<64 - 1, Timeout: time.Second, Memory: 500, MaxCalls: 2, MaxBindingBytes: 20,
}

var usage = Usage{Elapsed: time.Second, Memory: 7}

func payload(p agent.Progress) []byte { return ProgressFrame(Reply, 1, p, usage)[headerSize:] }

func TestRequestRoundTrip(t *testing.T) {
	settlement := agent.Settlement{Index: 3, Value: []byte(` "<" `), Error: "e", At: time.UnixMilli(7)}
	want := Request{Snippet: snippet, Settlements: []agent.Settlement{settlement}, TimeLeft: time.Minute}
	got, err := DecodeRequest(want.Frame(1)[headerSize:])
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Error(err, diff)
	}
}

var valid = agent.Progress{
	Calls: []agent.ScriptCall{{Tool: "a", Arguments: []byte(`{"s":"[\"["}`)}, {Sleep: time.Hour}},
	Done:  true, Result: []byte(`1`), Log: "log", Bindings: bindings{"new": []byte(`3`), "gone": nil},
}

func TestAcceptMergesBindings(t *testing.T) {
	want := valid
	want.Bindings = bindings{"old": []byte(`1`), "new": []byte(`3`)}
	got, _, err := Accept(payload(valid), snippet, &Spending{})
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Error(err, diff)
	}
}

func TestAcceptRefuses(t *testing.T) {
	calling := func(tool, arguments string) agent.Progress {
		return agent.Progress{Calls: []agent.ScriptCall{{Tool: tool, Arguments: []byte(arguments)}}}
	}
	for name, p := range map[string]agent.Progress{
		"unknown tool":      calling("b", `{}`),
		"no arguments":      calling("a", ``),
		"array arguments":   calling("a", `[]`),
		"invalid arguments": calling("a", `{`),
		"large arguments":   calling("a", `{"a":"`+strings.Repeat("x", 500)+`"}`),
		"too many calls":    {Calls: make([]agent.ScriptCall, 3)},
		"negative sleep":    {Calls: []agent.ScriptCall{{Sleep: -1}}},
		"deep result":       {Done: true, Result: []byte(strings.Repeat("[", 201) + strings.Repeat("]", 201))},
		"result and error":  {Done: true, Result: []byte(`1`), Error: "e"},
		"long log":          {Done: true, Log: strings.Repeat("x", maxText+1)},
		"invalid text":      {Done: true, Error: "\xff"},
		"invalid binding":   {Done: true, Bindings: bindings{"a": []byte(`x`)}},
		"large bindings":    {Done: true, Bindings: bindings{"a": []byte(`123456789012`)}},
	} {
		if _, _, err := Accept(payload(p), snippet, &Spending{}); err == nil {
			t.Errorf("%s was accepted", name)
		}
	}
}

func TestUsageCrossesUnlessItIsNegative(t *testing.T) {
	if _, got, err := Accept(payload(valid), snippet, &Spending{}); err != nil || got != usage {
		t.Errorf("got %v, %v", got, err)
	}
	for _, negative := range []Usage{{Elapsed: -1}, {Memory: -1}} {
		frame := ProgressFrame(Reply, 1, valid, negative)
		if _, _, err := Accept(frame[headerSize:], snippet, &Spending{}); err == nil {
			t.Errorf("%v was accepted", negative)
		}
	}
}

func TestCallsAreCountedOverReplies(t *testing.T) {
	var spending Spending
	for i := range 3 {
		_, _, err := Accept(payload(agent.Progress{Calls: make([]agent.ScriptCall, 1)}), snippet, &spending)
		if (err != nil) != (i == 2) {
			t.Errorf("reply %d: got %v", i, err)
		}
	}
}

func FuzzAccept(f *testing.F) {
	whole := payload(valid)
	for n := range whole {
		f.Add(whole[:n+1])
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		p, _, err := Accept(data, snippet, &Spending{})
		if err != nil {
			return
		}
		// Marshal checks every raw message.
		if _, err := json.Marshal(p); err != nil || len(p.Calls) > snippet.MaxCalls {
			t.Errorf("accepted %v: %v", p, err)
		}
	})
}
