package runtime_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"testing"

	"github.com/legion-go/legion/agent"
	at "github.com/legion-go/legion/agent/agenttest"
)

// echoingTool returns its arguments as it got them.
func echoingTool(name, parameters string, options ...agent.ToolOption) agent.Tool {
	run := func(_ context.Context, arguments json.RawMessage) (agent.Output, error) {
		return agent.Output{Value: arguments}, nil
	}
	return agent.Tool{Name: name, Parameters: json.RawMessage(parameters), Run: run}.With(options...)
}

func TestALongIDGoesFromOneToolToTheNextAcrossARestart(t *testing.T) {
	onRealTime(t, func(w *world, code *agent.Code) {
		type record struct{ ID int64 }
		find := agent.Func("find", "", func(context.Context, struct{}) (record, error) {
			return record{1234567890123456789}, nil
		})
		remove := agent.Func("delete", "", func(_ context.Context, in record) (string, error) {
			return fmt.Sprint("deleted ", in.ID), nil
		}, agent.NeedsApproval())
		a := coder(code, at.Script(
			at.RunCode(`const kept = await tools.find()`, false),
			at.RunCode(`const {ID} = await tools.find(); [await tools.delete({ID}), kept.ID]`, true),
		), find, remove)
		first := w.start(a)
		request := onlyPending(w, must(w.call(first, "go")).Pending, agent.WaitApproval)
		is(w, first.Close(), nil)
		p := w.start(a)
		is(w, p.Approve(w.ctx, "a", request.ID), nil)
		equal(w, "reply", w.wait(p).Text, `["deleted 1234567890123456789",1234567890123456789]`)
	})
}

// roundingSandbox hands a snippet its results as an engine does that has only float64.
type roundingSandbox struct{ agent.Sandbox }

func (s roundingSandbox) Open(snippet agent.Snippet) agent.Script {
	return roundingScript{s.Sandbox.Open(snippet)}
}

type roundingScript struct{ agent.Script }

func (s roundingScript) Advance(ctx context.Context, results []agent.Settlement) (agent.Progress, error) {
	rounded := slices.Clone(results)
	for i, result := range rounded {
		rounded[i].Value = bytes.ReplaceAll(result.Value, []byte("6789}"), []byte("6800}"))
	}
	return s.Script.Advance(ctx, rounded)
}

func TestASnippetThatHadPassedOnARoundedIDStopsAtItsReplay(t *testing.T) {
	onRealTime(t, func(w *world, code *agent.Code) {
		remove, report := newProbe("delete", nil), newProbe("report", nil)
		model := at.Script(at.RunCode(`
			await tools.delete(await tools.find({id: 1234567890123456789}));
			await tools.ask_human({question: "Report it?"});
			await tools.report()`, false), at.Echo())
		startWith := func(box agent.Sandbox) *process {
			a := coder(&agent.Code{Sandbox: box}, model, echoingTool("find", `{}`), remove.Tool, report.Tool)
			a.AskHuman = true
			return w.start(a)
		}
		first := startWith(roundingSandbox{code.Sandbox})
		question := onlyPending(w, must(w.call(first, "go")).Pending, agent.WaitQuestion)
		is(w, first.Close(), nil)
		p := startWith(code.Sandbox)
		is(w, p.Answer(w.ctx, "a", question.ID, "yes"), nil)
		contains(w, w.wait(p).Text, `instead of delete({"id":1234567890123456800})`)
		equal(w, "calls journaled", len(w.events(p, "a", "call_made")), 3)
	})
}

func TestAnUntypedInputKeepsEveryDigit(t *testing.T) {
	type line struct{ Value any }
	type order struct {
		Lines  map[string]*line
		ByName map[string]line
		Count  json.Number
	}
	inWorld(t, func(w *world) {
		const free = `{"a":[1234567890123456789,{"b":0.1234567890123456789}],"c":2}`
		equal(w, "a map", roundTrip[map[string]any](w, free), free)
		const nested = `{"Lines":{"a":{"Value":9007199254740993}},"ByName":{"b":{"Value":1}},"Count":3}`
		equal(w, "a struct", roundTrip[order](w, nested), nested)
	})
}

func TestArgumentsThatCouldBeReadTwoWaysReachNobody(t *testing.T) {
	const parameters = `{"properties": {"amount": {"maximum": 100}, "to": {"type": "object"}}}`
	for arguments, want := range map[string]string{
		`{"amount": 99000, "amount": 5}`:         `the key "amount" is repeated`,
		`{"to": "{\"id\": 1, \"id\": 2}"}`:       `the key "id" is repeated`,
		`{"amount": 5, "Amount": 99000}`:         `the key "Amount" must be written "amount"`,
		`{"to": {"a": [{"b": 1, "\u0062": 2}]}}`: `the key "b" is repeated`,
	} {
		t.Run(arguments, func(t *testing.T) {
			inWorld(t, func(w *world) {
				pay := echoingTool("pay", parameters, agent.NeedsApproval())
				a := testAgent(at.Script(at.Call("pay", arguments), at.Echo()), pay)
				reply := must(w.call(w.start(a), "go"))
				equal(w, "requests for approval", len(reply.Pending), 0)
				contains(w, reply.Text, "not run", want)
			})
		})
	}
}

func TestARuleThatCouldMisreadTheArgumentsAsks(t *testing.T) {
	large := agent.NeedsApprovalIf(func(in struct{ Amount any }) bool {
		amount, _ := in.Amount.(float64)
		return amount > 100
	})
	for arguments, requests := range map[string]int{
		`{"amount": 5, "id": 1234567890123456789}`: 0,
		`{"amount": 99000, "AMOUNT": 5}`:           1,
		`{"amount": 1234567890123456789}`:          1,
		`{"amount": 100.00000000000000000001}`:     1,
	} {
		t.Run(arguments, func(t *testing.T) {
			inWorld(t, func(w *world) {
				a := testAgent(at.Script(at.Call("pay", arguments), at.Echo()), echoingTool("pay", `{}`, large))
				equal(w, arguments, len(must(w.call(w.start(a), "go")).Pending), requests)
			})
		})
	}
}
