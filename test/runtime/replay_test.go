package runtime_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/agent"
	at "github.com/legion-go/legion/agent/agenttest"
	"github.com/legion-go/legion/store"
)

var (
	offline = legion.ReplayOptions{}
	online  = legion.ReplayOptions{Live: true}
)

func (w *world) storedCases(filter legion.CaseFilter) iter.Seq2[*legion.Case, error] {
	return legion.Config{Store: w.store}.StoredCases(w.ctx, filter)
}

// replay replays the conversation "a" against an agent.
func (w *world) replay(a *agent.Agent, options legion.ReplayOptions) legion.Replay {
	config := legion.Config{Agents: []*agent.Agent{a}}
	return must(config.Replay(w.ctx, w.storedCases(legion.CaseFilter{IDs: []string{"a"}}), options)).Runs[0]
}

func replaysAlike(t testing.TB, run legion.Replay) {
	t.Helper()
	if err := run.Err(); err != nil {
		t.Error(err)
	}
}

func replayDiffers(t testing.TB, run legion.Replay, parts ...string) {
	t.Helper()
	if len(run.Differences) != 1 || len(run.Errors) != 0 {
		t.Fatalf("want one difference and no error, got %v", run.Err())
	}
	contains(t, run.Err().Error(), parts...)
}

func takingArguments(tool agent.Tool, properties string) agent.Tool {
	tool.Parameters = json.RawMessage(`{"type":"object","properties":` + properties + `}`)
	return tool
}

func TestAReplayChecksRecordedCallsAndRunsNothing(t *testing.T) {
	inWorld(t, func(w *world) {
		refund := newProbe("refund", nil)
		upTo := func(most int) agent.Tool {
			return takingArguments(refund.Tool, fmt.Sprintf(`{"amount":{"type":"integer","maximum":%d}}`, most))
		}
		model := at.Script(at.Call("refund", `{"amount":500}`), at.Call("refund", `{"amount":50}`), at.Say("done"))
		must(w.call(w.start(testAgent(model, upTo(100))), "go"))
		before := must(w.store.List(w.ctx, store.Filter{}))

		same := w.replay(testAgent(model, upTo(100)), offline)
		replaysAlike(w, same)
		equal(w, "calls and steps", []int{same.Calls, same.ModelSteps}, []int{2, 3})
		renamed := upTo(100)
		renamed.Name = "pay_back"
		replayDiffers(w, w.replay(testAgent(model, renamed), offline),
			`a, call 1.2: "refund" was called, and there is now no such tool`, `recorded: refund {"amount":50}`)
		renamed.Aliases = []string{"refund"}
		replaysAlike(w, w.replay(testAgent(model, renamed), offline))
		replayDiffers(w, w.replay(testAgent(model, upTo(10)), offline), "call 1.2", "would now be refused")
		replayDiffers(w, w.replay(testAgent(model, upTo(1000)), offline), "call 1.1", "would now be made")
		strict := testAgent(model, upTo(100))
		strict.OutputSchema = json.RawMessage(`{"type":"integer"}`)
		replayDiffers(w, w.replay(strict, offline), "the reply would now be rejected")
		replayDiffers(w, w.replay(&agent.Agent{Name: "other", Model: model}, offline), "test is not defined")

		equal(w, "requests and refunds", []int{len(model.Requests()), refund.count()}, []int{3, 1})
		equal(w, "heads", must(w.store.List(w.ctx, store.Filter{})), before)
	})
}

// costly is a model whose every reply uses a million tokens, at a dollar.
type costly struct{ agent.Model }

func (costly) Price() (agent.Price, bool) { return agent.Price{Input: 1}, true }

func (m costly) Generate(ctx context.Context, req agent.Request) (agent.Response, error) {
	resp, err := m.Model.Generate(ctx, req)
	resp.Usage.InputTokens = 1e6
	return resp, err
}

func TestALiveReplayComparesEachStepAndSaysWhatItCost(t *testing.T) {
	inWorld(t, func(w *world) {
		look, refund := newProbe("look", nil), newProbe("refund", nil)
		shop := func(steps ...at.Step) *agent.Agent {
			return testAgent(costly{at.Script(steps...)}, look.Tool, refund.Tool)
		}
		lookTwice := at.Together(at.Call("look", `{"a":1,"b":2}`), at.Call("look", `{"a":3}`))
		payBack := at.Call("refund", `{"amount":50}`)
		must(w.call(w.start(shop(lookTwice, payBack, at.Say("done"))), "go"))

		reordered := at.Together(at.Call("look", `{"a":3.0}`), at.Call("look", `{"b":2, "a":1}`))
		same := w.replay(shop(reordered, payBack, at.Say("in other words")), online)
		replaysAlike(w, same)
		equal(w, "tokens", same.Usage.Total(), 3e6)
		equal(w, "dollars", *same.Usage.CostUSD, 3)

		generous := shop(lookTwice, at.Call("refund", `{"amount":500}`), at.Say("done"))
		generous.Instructions = "Be generous."
		run := w.replay(generous, online)
		replayDiffers(w, run, "makes other calls", `recorded: refund {"amount":50}`, `today:    refund {"amount":500}`)
		equal(w, "changes", run.Changes, []string{"instructions changed"})
		replaysAlike(w, w.replay(generous, legion.ReplayOptions{Live: true, AnyArguments: []string{"refund"}}))
		replayDiffers(w, w.replay(shop(lookTwice, at.Say("no"), at.Say("done")), online), "makes no call, and says: no")
		replayDiffers(w, w.replay(shop(lookTwice, payBack, payBack), online), "makes calls, where it said: done")
		replayDiffers(w, w.replay(shop(lookTwice, at.Together(payBack, payBack), at.Say("")), online),
			"today:    refund")
		equal(w, "calls that ran", []int{look.count(), refund.count()}, []int{2, 1})
	})
}

func TestALiveReplayRetriesAndRepairsAndKeepsErrorsApart(t *testing.T) {
	inWorld(t, func(w *world) {
		reasoning := at.Step(func(context.Context, agent.Request) (agent.Response, error) {
			return agent.Response{Text: "hello", Opaque: json.RawMessage(`{"other":"thought"}`)}, nil
		})
		p := w.start(testAgent(reasoning))
		const turns = 20
		for range turns {
			must(w.call(p, "go"))
		}
		var asked atomic.Int64
		picky := at.Step(func(_ context.Context, req agent.Request) (agent.Response, error) {
			if asked.Add(1) <= 2 {
				return agent.Response{}, errors.New("overloaded")
			}
			if slices.ContainsFunc(req.Messages, func(m agent.Message) bool { return m.Opaque != nil }) {
				return agent.Response{}, &agent.ModelError{Err: errors.New("unknown field"), Refused: true}
			}
			return agent.Response{Text: "hi"}, nil
		})
		replaysAlike(w, w.replay(testAgent(picky), online))

		down := testAgent(at.Fail(errors.New("overloaded")))
		down.Fallback = []agent.Model{reasoning}
		run := w.replay(down, online)
		equal(w, "differences and errors", []int{len(run.Differences), len(run.Errors)}, []int{0, turns})
		contains(w, run.Errors[0].Error, "the model failed: overloaded")
		contains(w, run.Errors[turns-1].Error, "was not asked")

		cutOff := at.Step(func(context.Context, agent.Request) (agent.Response, error) {
			return agent.Response{ToolCalls: []agent.ToolCall{{Name: "look", Arguments: "{"}}, Truncated: true}, nil
		})
		contains(w, w.replay(testAgent(cutOff), online).Errors[0].Error, "cut off")
	})
}

func TestAReplayReachesSubAgentsThatHaveEnded(t *testing.T) {
	inWorld(t, func(w *world) {
		team := func(tool string) *agent.Agent {
			lead := testAgent(at.Script(at.Call("helper", `{"task":"Look."}`), at.Echo()))
			helper := &agent.Agent{Name: "helper", Model: callThenEcho(tool)}
			helper.Tools = []agent.Tool{newProbe(tool, nil).Tool}
			lead.Agents = []*agent.Agent{helper}
			return lead
		}
		must(w.call(w.start(team("look")), "go"))
		replaysAlike(w, w.replay(team("look"), online))
		run := w.replay(team("peek"), offline)
		replayDiffers(w, run, "helper-", `"look" was called`)

		for _, err := range w.storedCases(legion.CaseFilter{IDs: []string{run.Differences[0].AgentID}}) {
			is(w, err, legion.ErrSubAgent)
		}
	})
}

// rewriting is a sandbox that changes the code which it is given, as a release with other rules would.
type rewriting struct {
	agent.Sandbox
	old, new string
}

func (s rewriting) Open(snippet agent.Snippet) agent.Script {
	snippet.Code = strings.Replace(snippet.Code, s.old, s.new, 1)
	return s.Sandbox.Open(snippet)
}

func TestAReplayComparesSnippetsByTheirCalls(t *testing.T) {
	onRealTime(t, func(w *world, code *agent.Code) {
		look, refund := newProbe("look", nil), newProbe("refund", nil)
		const first = `const seen = await tools.look({dice: Math.random()}); await sleep(1)`
		const second = `await tools.refund({seen, amount: 50})`
		shop := func(code *agent.Code, second string) *agent.Agent {
			model := at.Script(at.RunCode(first, false), at.RunCode(second, false), at.Say("done"))
			return coder(code, model, look.Tool, refund.Tool)
		}
		p := w.start(shop(code, second))
		must(w.call(p, "go"))
		replaysAlike(w, w.replay(shop(code, second), online))

		changed := func(old, new string) legion.Replay {
			sandbox := rewriting{code.Sandbox, old, new}
			return w.replay(shop(&agent.Code{Sandbox: sandbox}, second), offline)
		}
		replayDiffers(w, changed("50", "51"),
			"call 1.2: the snippet now makes other calls", `"amount":50`, `"amount":51`)
		replayDiffers(w, changed("await tools.refund", "throw Error"), "the snippet now fails")
		replayDiffers(w, changed("await sleep(1)", ""), "call 1.1: the snippet now makes fewer calls", "sleep")

		replaysAlike(w, w.replay(shop(code, `const amount = 25 * 2; await tools.refund({amount, seen})`), online))
		replayDiffers(w, w.replay(shop(code, `await tools.refund({seen, amount: 5})`), online),
			"the model's snippet now makes other calls", `today:    refund {"seen":"ok","amount":5}`)
		equal(w, "calls that ran", []int{look.count(), refund.count()}, []int{1, 1})
	})
}

func TestStoredCasesAreSelectedNewestFirst(t *testing.T) {
	inWorld(t, func(w *world) {
		paying := testAgent(callThenEcho("pay"), newProbe("pay", nil, agent.NeedsApproval()).Tool)
		p := w.start(paying, &agent.Agent{Name: "echo", Model: at.Echo()})
		for _, id := range []string{"test1", "echo1", "test2", "echo2"} {
			must(p.Agent(id[:4], id).Call(w.ctx, "go"))
			w.pass(time.Second)
		}
		for want, filter := range map[string]legion.CaseFilter{
			"echo2 test2 echo1 test1": {},
			"echo2 test2":             {Latest: 2},
			"echo2 echo1":             {Agent: "echo"},
			"test2 test1":             {Open: true},
			"test2":                   {Open: true, Latest: 1},
			"":                        {Open: true, Agent: "echo"},
			"test1 echo2":             {IDs: []string{"test1", "echo2"}},
		} {
			var ids []string
			for recorded, err := range w.storedCases(filter) {
				ids = append(ids, must(recorded, err).AgentID())
			}
			equal(w, fmt.Sprintf("%+v", filter), strings.Join(ids, " "), want)
		}
	})
}

func TestASavedCaseReplaysWithNoStore(t *testing.T) {
	inWorld(t, func(w *world) {
		long := newProbe("look", func(context.Context, int) (string, error) { return strings.Repeat("<é>", 9000), nil })
		model := callThenEcho("look")
		p := w.start(testAgent(model, long.Tool))
		must(w.call(p, "go"))
		folder := w.TempDir()
		file := filepath.Join(folder, "cases", "a.json")
		must(0, must(p.Case(w.ctx, "a")).Save(file))
		saved := string(must(os.ReadFile(file)))
		contains(w, saved, "\"legion_case\": 1,\n", "\"content\": \"go\"", "<é><é>")

		must(0, os.WriteFile(file, []byte("\uFEFF"+strings.ReplaceAll(saved, "\n", "\r\n")), 0o600))
		today := callThenEcho("look")
		config := legion.Config{Agents: []*agent.Agent{testAgent(today, long.Tool)}}
		report := must(config.Replay(w.ctx, legion.CaseFiles(folder), online))
		is(w, report.Err(), nil)
		byLength := func(a, b agent.Request) int { return len(a.Messages) - len(b.Messages) }
		equal(w, "the history", slices.MaxFunc(today.Requests(), byLength).Messages, lastRequest(model).Messages)

		must(0, must(legion.ReadCase(file)).Save(file))
		equal(w, "the case, saved again", string(must(os.ReadFile(file))), saved)
		must(p.Agent("test", "b").Call(w.ctx, "go"))
		is(w, must(p.Case(w.ctx, "b")).Save(file), legion.ErrInvalid)
		_, err := config.Replay(w.ctx, legion.CaseFiles(w.TempDir()), online)
		is(w, err, legion.ErrInvalid)

		for _, damage := range []struct{ old, new, want string }{
			{`"legion_case": 1`, `"legion_case": 2`, "version 2"},
			{`"legion_case"`, `"other"`, `no "legion_case"`},
			{`"agents": [`, `<<<<<<< HEAD`, "line 3"},
			{`"seq": 2`, `"seq": 3`, "missing or out of order"},
			{`"turn_ended"`, `"turn_paused"`, "unknown entry type"},
			{`"uid"`, `"u"`, `needs "agent_id"`},
			{`"go"`, "\"g\xf6\"", "not UTF-8"},
		} {
			must(0, os.WriteFile(file, []byte(strings.Replace(saved, damage.old, damage.new, 1)), 0o600))
			_, err := legion.ReadCase(file)
			is(w, err, legion.ErrInvalid)
			contains(w, fmt.Sprint(err), file, damage.want)
		}
		must(0, os.WriteFile(file, []byte(strings.Replace(saved, "turn_started", "resumed", 1)), 0o600))
		contains(w, fmt.Sprint(must(config.Replay(w.ctx, legion.CaseFiles(file), online)).Err()), "no turn is open")
	})
}
