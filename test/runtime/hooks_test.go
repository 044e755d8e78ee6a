package runtime_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/agent"
	at "github.com/legion-go/legion/agent/agenttest"
	"github.com/legion-go/legion/event"
	"github.com/legion-go/legion/workflow"
)

// The hooks of these tests refuse a text that has "forbidden", and strike "secret" out of any other.
func censor(text string) (agent.Ruling, error) {
	switch {
	case strings.Contains(text, "forbidden"):
		return agent.Refuse("against the rules"), nil
	case strings.Contains(text, "secret"):
		return agent.Change(strings.ReplaceAll(text, "secret", "***")), nil
	default:
		return agent.Pass(), nil
	}
}

func censorMessage(_ context.Context, _ agent.Turn, m agent.Message) (agent.Ruling, error) {
	return censor(m.Content)
}

func censorResult(_ context.Context, _ agent.Turn, r agent.Result) (agent.Ruling, error) {
	return censor(r.Error + string(r.Value))
}

func censorReply(_ context.Context, _ agent.Turn, r agent.Reply) (agent.Ruling, error) {
	return censor(r.Text)
}

type hookFunc[Subject any] = func(context.Context, agent.Turn, Subject) (agent.Ruling, error)

func slowly[Subject any](hook hookFunc[Subject]) hookFunc[Subject] {
	return func(ctx context.Context, turn agent.Turn, subject Subject) (agent.Ruling, error) {
		time.Sleep(time.Second)
		return hook(ctx, turn, subject)
	}
}

func askingFor[Subject any](hook event.Hook, rule func(event.Hook) (agent.Ruling, error)) hookFunc[Subject] {
	return func(context.Context, agent.Turn, Subject) (agent.Ruling, error) { return rule(hook) }
}

func alwaysRuling[Subject any](ruling agent.Ruling) hookFunc[Subject] {
	return func(context.Context, agent.Turn, Subject) (agent.Ruling, error) { return ruling, nil }
}

func returning(result string) func(context.Context, int) (string, error) {
	return func(context.Context, int) (string, error) { return result, nil }
}

func asJSON[T any](value T) string { return string(must(json.Marshal(value))) }

// inTurn plays one step after another, whatever the conversation holds.
func inTurn(steps ...at.Step) (agent.Model, func() string) {
	var mu sync.Mutex
	var requests []agent.Request
	model := at.Step(func(ctx context.Context, req agent.Request) (agent.Response, error) {
		mu.Lock()
		defer mu.Unlock()
		requests = append(requests, req)
		response, err := steps[min(len(requests), len(steps))-1](ctx, req)
		response.Opaque = json.RawMessage(asJSON(response.Text))
		if req.OnText != nil {
			req.OnText(response.Text)
		}
		return response, err
	})
	return model, func() (sent string) {
		mu.Lock()
		defer mu.Unlock()
		for _, req := range requests {
			sent += asJSON(req.Messages)
		}
		return sent
	}
}

func TestAUserAndTheModelSeeOnlyWhatHooksPassedAtEveryMoment(t *testing.T) {
	inWorld(t, func(w *world) {
		model, sent := inTurn(
			at.Together(at.Say("forbidden aside"), at.Call("look", "{}")),
			at.Say("The secret is safe."),
			at.Say("forbidden answer"),
			at.Say("Bye."),
		)
		a := testAgent(model, newProbe("look", returning("a secret result")).Tool)
		a.Hooks = agent.Hooks{Message: slowly(censorMessage), Result: censorResult, Reply: slowly(censorReply)}
		p := w.start(a)
		ann := p.As(annOfAcme)
		var stored string
		for _, message := range []string{"My secret.", "A forbidden wish.", "Tell me.", "Thanks."} {
			stored = must(p.Agent("test", "a").Cast(w.ctx, message, legion.For(annOfAcme))).AgentID
		}
		live := make(chan string)
		go func() {
			var seen string
			for e, err := range ann.Events(w.ctx, "a", 0) {
				seen += e.Type + string(e.Data)
				if err != nil || strings.Contains(string(e.Data), `"result":"Bye."`) {
					break
				}
			}
			live <- seen
		}()
		for range 20 {
			w.pass(500 * time.Millisecond)
			lacks(w, asJSON(must(ann.Show(w.ctx, "a"))), "secret", "forbidden")
			lacks(w, asJSON(must(ann.Journal(w.ctx, "a", 0, 0))), "secret", "forbidden")
		}
		events := <-live
		lacks(w, events, "secret", "forbidden", "text_delta")
		contains(w, events, "My ***.", "The *** is safe.", `"reason":"against the rules","refused":"message"`)

		state := must(ann.Show(w.ctx, "a"))
		var said []string
		for _, m := range state.Conversation.Messages {
			said = append(said, m.Content)
		}
		equal(w, "what was said", said, []string{"My ***.", "The *** is safe.", "Tell me.", "Thanks.", "Bye."})
		equal(w, "refusals", state.Refusals, []legion.Refusal{
			{Turn: 2, Hook: event.HookMessage, Reason: "against the rules", Message: 2},
			{Turn: 3, Hook: event.HookReply, Reason: "against the rules", Message: 3},
		})
		reply, err := ann.Wait(w.ctx, "a", 3)
		is(w, err, legion.ErrRefused)
		equal(w, "the reply", []any{reply.Refused, reply.Error, reply.Text},
			[]any{event.HookReply, "against the rules", ""})

		fork := must(p.Fork(w.ctx, stored, 0, ""))
		must(p.Agent("test", fork.AgentID).Call(w.ctx, "And now?"))
		lacks(w, sent(), "secret", "forbidden")
		contains(w, w.hookNotes(p, stored), "A hook refused the message: against the rules\nIt was: A forbidden wish.",
			"A hook changed the result of look", "A hook refused the reply")
	})
}

func TestAHookThatIsDownBlocksAndNoStepIsLostOrRepeated(t *testing.T) {
	for _, down := range []event.Hook{event.HookMessage, event.HookCall, event.HookResult, event.HookReply} {
		t.Run(string(down), func(t *testing.T) {
			inWorld(t, func(w *world) {
				pay := newProbe("pay", nil, agent.AtMostOnce())
				model := callThenEcho("pay")
				var isMended atomic.Bool
				var rulings atomic.Int32
				rule := func(hook event.Hook) (agent.Ruling, error) {
					if hook == down && !isMended.Load() {
						// A ruling that comes with an error is none.
						return agent.Pass(), errors.New("the judge is out")
					}
					rulings.Add(1)
					return agent.Pass(), nil
				}
				a := testAgent(model, pay.Tool)
				a.Hooks = agent.Hooks{
					Message: askingFor[agent.Message](event.HookMessage, rule),
					Call:    askingFor[agent.Invocation](event.HookCall, rule),
					Result:  askingFor[agent.Result](event.HookResult, rule),
					Reply:   askingFor[agent.Reply](event.HookReply, rule),
				}
				first := w.start(a)
				reply, err := w.call(first, "go")
				is(w, err, legion.ErrDeferred)
				want := fmt.Sprintf("the %s hook failed: the judge is out", down)
				equal(w, "the errors", []string{reply.Error, *w.show(first, "a").LastError}, []string{want, want})
				w.lose(first)

				isMended.Store(true)
				second := w.start(a)
				equal(w, "the reply", must(second.Resume(w.ctx, "a")).Text, "ok")
				equal(w, "requests, calls and rulings",
					[]int{len(model.Requests()), pay.count(), int(rulings.Load())}, []int{2, 1, 4})
			})
		})
	}
}

func TestARulingThatCannotBeUsedBlocks(t *testing.T) {
	for cause, ruling := range map[string]agent.Ruling{
		`its action is ""`:   {},
		"against the schema": agent.Change(map[string]string{"N": "many"}),
		"has no value":       agent.Change(make(chan int)),
		"not usable JSON":    {Action: agent.ActionChange, Value: []byte("{")},
		"use change":         {Action: agent.ActionPass, Value: []byte("{}")},
		`approver "anyone"`:  {Action: agent.ActionAsk, Approver: "anyone"},
	} {
		t.Run(cause, func(t *testing.T) {
			inWorld(t, func(w *world) {
				pay := agent.Func("pay", "Pay.", func(context.Context, struct{ N int }) (int, error) { panic("ran") })
				a := testAgent(at.Call("pay", `{"N":1}`), pay)
				a.Hooks.Call = alwaysRuling[agent.Invocation](ruling)
				reply, err := w.call(w.start(a), "go")
				is(w, err, legion.ErrDeferred)
				contains(w, reply.Error, cause)
			})
		})
	}
}

func TestChangedArgumentsAreWhatIsApprovedAndRunAfterARestart(t *testing.T) {
	inWorld(t, func(w *world) {
		type order struct{ N int }
		pay := agent.Func("pay", "Pay.", func(_ context.Context, in order) (int, error) { return in.N, nil },
			agent.NeedsApprovalIf(func(in order) bool { return in.N > 100 }), agent.Aliases("charge"))
		a := testAgent(at.Script(at.Call("charge", `{"N":1}`), at.Echo()), pay)
		var judged []agent.Invocation
		a.Hooks.Call = func(_ context.Context, _ agent.Turn, call agent.Invocation) (agent.Ruling, error) {
			judged = append(judged, call)
			return agent.Change(order{N: 500}), nil
		}
		first := w.start(a)
		request := must(w.call(first, "go")).Pending[0]
		equal(w, "what is to be approved", string(request.Arguments), `{"N":500}`)
		w.lose(first)

		second := w.start(a)
		is(w, second.Approve(w.ctx, "a", request.ID), nil)
		equal(w, "the reply", w.wait(second).Text, "500\n\nA hook changed the arguments of this call to {\"N\":500}")
		equal(w, "what was judged", judged, []agent.Invocation{{ID: "1.1", Tool: "pay", Arguments: []byte(`{"N":1}`)}})
	})
}

func TestTheUserDecidesAnApprovalOnlyIfAllThatAskForItSaySo(t *testing.T) {
	askUser := agent.Ruling{Action: agent.ActionAsk, Approver: agent.ApproverUser}
	byUser := []agent.ToolOption{agent.NeedsApproval(), agent.ApprovedBy(agent.ApproverUser)}
	for name, test := range map[string]struct {
		options []agent.ToolOption
		ruling  agent.Ruling
		want    agent.Approver
	}{
		"the tool says so":           {options: byUser, ruling: agent.Pass(), want: agent.ApproverUser},
		"the hook says so":           {ruling: askUser, want: agent.ApproverUser},
		"the hook asks an operator":  {options: byUser, ruling: agent.Ask("unusual")},
		"the tool needs an operator": {options: byUser[:1], ruling: askUser},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(w *world) {
				a := testAgent(callThenEcho("pay"), newProbe("pay", nil, test.options...).Tool)
				a.Hooks.Call = alwaysRuling[agent.Invocation](test.ruling)
				request := must(w.call(w.start(a), "go")).Pending[0]
				equal(w, "the request", []any{request.Approver, request.Reason}, []any{test.want, test.ruling.Reason})
			})
		})
	}
}

func TestEveryKindOfResultMeetsItsHook(t *testing.T) {
	const words = "a secret"
	fails := func(context.Context, int) (string, error) { return "", errors.New(words) }
	// outlasts ignores its context, so that its result comes when the call is in doubt.
	outlasts := func(context.Context, int) (string, error) {
		time.Sleep(2 * time.Minute)
		return words, nil
	}
	tools := []*probe{
		newProbe("errs", fails),
		newProbe("task", returning(words), agent.Background()),
		newProbe("late", outlasts),
		newProbe("later", nil, agent.Later()),
		newProbe("doubted", fails, agent.AtMostOnce()),
	}
	for _, tool := range []string{"errs", "task", "late", "later", "doubted", "helper"} {
		t.Run(tool, func(t *testing.T) {
			inWorld(t, func(w *world) {
				model, sent := inTurn(at.Call(tool, `{"task":"go"}`), at.Say("ok"))
				a := testAgent(model)
				for _, each := range tools {
					a.Tools = append(a.Tools, each.Tool)
				}
				a.Agents = []*agent.Agent{{Name: "helper", Model: at.Say(words)}}
				a.Hooks.Result = censorResult
				p := w.start(a)
				reply := must(w.call(p, "go"))
				given := json.RawMessage(asJSON(words))
				switch tool {
				case "later":
					must(p.Complete(w.ctx, reply.Pending[0].Key, legion.Completion{Result: given}))
				case "doubted":
					is(w, p.Resolve(w.ctx, "a", reply.Pending[0].ID, legion.Resolution{Result: given}), nil)
				}
				w.pass(time.Hour)
				contains(w, sent(), "a ***")
				lacks(w, sent(), "secret")
			})
		})
	}
}

func TestARefusedResultStillSaysThatTheCallWasCarriedOut(t *testing.T) {
	inWorld(t, func(w *world) {
		model := callThenEcho("pay")
		a := testAgent(model, newProbe("pay", returning("forbidden")).Tool)
		a.Hooks.Result = censorResult
		contains(w, must(w.call(w.start(a), "go")).Text, "the call was carried out", "against the rules")
		equal(w, "it is shown as an error", lastRequest(model).Messages[2].IsError, false)
	})
}

func TestASubAgentIsUnderItsOwnHooksAndThenItsRoots(t *testing.T) {
	inWorld(t, func(w *world) {
		model, sent := inTurn(
			at.Together(at.Call("look", "{}"), at.Call("pay", "{}")),
			at.Call("ask_human", `{"question":"Your secret?"}`),
			at.Say("done"),
		)
		pay := newProbe("pay", nil)
		helper := &agent.Agent{Name: "helper", Model: model, AskHuman: true}
		helper.Tools = []agent.Tool{newProbe("look", returning("a secret")).Tool, pay.Tool}
		helper.Hooks.Call = alwaysRuling[agent.Invocation](agent.Pass())
		a := testAgent(at.Script(at.Call("helper", `{"task":"go"}`), at.Echo()))
		a.Agents = []*agent.Agent{helper}
		a.Hooks = agent.Hooks{Message: censorMessage, Result: censorResult, Reply: censorReply}
		a.Hooks.Call = func(_ context.Context, turn agent.Turn, call agent.Invocation) (agent.Ruling, error) {
			if call.Tool == "pay" {
				return agent.Refuse(turn.Agent + " may not pay for " + turn.User), nil
			}
			return agent.Pass(), nil
		}
		p := w.start(a)
		ann := p.As(annOfAcme)
		question := must(ann.Agent("test", "a").Call(w.ctx, "go")).Pending[0]
		equal(w, "the question", string(question.Arguments), `{"question":"Your ***?"}`)
		is(w, ann.Answer(w.ctx, "a", question.ID, "It is forbidden."), nil)
		synctest.Wait()
		contains(w, must(ann.Wait(w.ctx, "a", 1)).Text, "done")
		equal(w, "payments", pay.count(), 0)
		contains(w, sent(), "helper may not pay for ann", "a ***")
		lacks(w, sent(), "a secret", "forbidden")
	})
}

func TestASnippetsCallsAndItsFinalReplyMeetTheirHooks(t *testing.T) {
	onRealTime(t, func(w *world, code *agent.Code) {
		pay := newProbe("pay", nil)
		model, sent := inTurn(
			at.RunCode(`await tools.pay({}).catch(e => "")`, false),
			at.RunCode(`"forbidden " + await tools.look({})`, true),
			at.RunCode(`"No sec" + "ret."`, true),
		)
		a := coder(code, model, newProbe("look", returning("a secret")).Tool, pay.Tool)
		a.Hooks = agent.Hooks{Result: censorResult, Reply: censorReply}
		a.Hooks.Call = func(_ context.Context, _ agent.Turn, call agent.Invocation) (agent.Ruling, error) {
			return censor(strings.ReplaceAll(call.Tool, "pay", "forbidden"))
		}
		p := w.start(a)
		_, err := w.call(p, "go")
		is(w, err, legion.ErrRefused)
		equal(w, "the next reply", must(w.call(p, "again")).Text, "No ***.")
		equal(w, "payments", pay.count(), 0)
		contains(w, sent(), "look({}) done")
		lacks(w, sent(), "secret", "forbidden")
	})
}

func TestTheArgumentsOfAWorkflowsCallsAreNoWayRoundAResultHook(t *testing.T) {
	inWorld(t, func(w *world) {
		credit := newProbe("credit", nil)
		flow := workflow.New("flow", func(w *workflow.Context, _ struct{}) (string, error) {
			return workflow.Call[string](w, credit.Tool, map[string]string{"card": "a secret"})
		})
		a := testAgent(callThenEcho("flow"), flow.Tool("Run it."))
		a.Hooks.Result = censorResult
		p := w.startWith(legion.Config{Agents: []*agent.Agent{a}, Workflows: []workflow.Definition{flow}})
		told := must(w.call(p, "go")).Text
		contains(w, told, "credit by flow, 1 call(s): done")
		lacks(w, told, "secret")
	})
}

func TestAReplyHookJudgesTheValueThatAnOutputSchemaGives(t *testing.T) {
	const object = `{"type":"object","required":["b"]}`
	changesToValue := alwaysRuling[agent.Reply](agent.Change(map[string]int{"b": 2}))
	for name, c := range map[string]struct {
		schema, written, result string
		hook                    hookFunc[agent.Reply]
	}{
		"an escape":       {object, `{"b":"s\u0065cret \"x\"","a":1}`, `{"b":"*** \"x\"","a":1}`, censorReply},
		"words around it": {object, "It is forbidden:\n{\"b\":1}", `{"b":1}`, censorReply},
		"a string":        {`{"type":"string"}`, `"a secret"`, `"a ***"`, censorReply},
		"a value":         {object, `{"b":1}`, `{"b":2}`, changesToValue},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(w *world) {
				a := testAgent(at.Script(at.Say(c.written)))
				a.OutputSchema = []byte(c.schema)
				a.Hooks.Reply = c.hook
				p := w.start(a)
				equal(w, "the result", string(must(w.call(p, "go")).Result), c.result)
				lacks(w, asJSON(w.events(p, "a", "model_replied")), "forbidden")
			})
		})
	}
}

func TestAChangeThatDoesNotFitTheOutputSchemaIsTheHooksFailure(t *testing.T) {
	inWorld(t, func(w *world) {
		model := at.Script(at.Say("12"))
		a := testAgent(model)
		a.OutputSchema = []byte(`{"type":"integer"}`)
		a.Hooks.Reply = alwaysRuling[agent.Reply](agent.Change("Sorry, I cannot say."))
		reply, err := w.call(w.start(a), "go")
		is(w, err, legion.ErrDeferred)
		contains(w, reply.Error, "against the schema")
		equal(w, "model calls", len(model.Requests()), 1)
	})
}
