package runtime_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/agent"
	at "github.com/legion-go/legion/agent/agenttest"
	"github.com/legion-go/legion/test/support/faultstore"
)

func costing(step at.Step, input, output int64) at.Step {
	return func(ctx context.Context, req agent.Request) (agent.Response, error) {
		resp, err := step(ctx, req)
		resp.Usage = agent.Usage{InputTokens: input, OutputTokens: output}
		return resp, err
	}
}

func TestATurnCallsATypedToolAndReplies(t *testing.T) {
	inWorld(t, func(w *world) {
		type in struct {
			A int `json:"a"`
			B int `json:"b"`
		}
		add := agent.Func("add", "Add.", func(_ context.Context, in in) (int, error) { return in.A + in.B, nil })
		model := at.Script(costing(at.Call("add", `{"a":2,"b":3}`), 10, 1), costing(at.Echo(), 20, 2))
		p := w.start(testAgent(model, add))

		reply := must(w.call(p, "2+3?"))
		usage := agent.Usage{InputTokens: 30, OutputTokens: 3}
		equal(w, "reply", reply, legion.Reply{
			AgentID: "a",
			Turn:    1,
			Status:  legion.Idle,
			Result:  []byte(`"5"`),
			Text:    "5",
			Usage:   usage,
		})
		s := w.show(p, "a")
		equal(w, "roles", roles(s), []agent.Role{"user", "assistant", "tool", "assistant"})
		equal(w, "status", s.Status, legion.Idle)
		equal(w, "usage", s.Usage, usage)
		equal(w, "execution", s.Conversation.Execution, nil)
	})
}

func TestTheCheckpointFollowsEveryStep(t *testing.T) {
	inWorld(t, func(w *world) {
		slowly := func(step at.Step) at.Step {
			return func(ctx context.Context, req agent.Request) (agent.Response, error) {
				time.Sleep(time.Second)
				return step(ctx, req)
			}
		}
		p := w.start(testAgent(at.Script(slowly(at.Call("work", "")), slowly(at.Say("done"))),
			newProbe("work", taking(time.Second)).Tool))
		w.cast(p, "go")
		for _, want := range []*legion.Execution{
			{Turn: 1, Phase: "model"},
			{Turn: 1, Phase: "tools", Iteration: 1},
			{Turn: 1, Phase: "model", Iteration: 1},
			nil,
		} {
			equal(w, "execution", w.show(p, "a").Conversation.Execution, want)
			w.pass(time.Second)
		}
	})
}

func TestParallelCallsOverlapUpToTheLimitAndAnswerInOrder(t *testing.T) {
	inWorld(t, func(w *world) {
		type in struct{ Seconds int }
		nap := agent.Func("nap", "", func(_ context.Context, in in) (int, error) {
			time.Sleep(time.Duration(in.Seconds) * time.Second)
			return in.Seconds, nil
		})
		model := at.Script(
			at.Together(
				at.Call("nap", `{"Seconds":3}`),
				at.Call("nap", `{"Seconds":1}`),
				at.Call("nap", `{"Seconds":4}`),
			),
			at.Say("done"),
		)
		a := testAgent(model, nap)
		a.MaxParallelCalls = 2
		began := time.Now()
		must(w.call(w.start(a), "go"))
		// The third call waits for the second. With no limit the turn would take 4 seconds, and with a limit of one 8.
		equal(w, "time", time.Since(began), 5*time.Second)
		messages := lastRequest(model).Messages
		paired(w, messages)
		equal(w, "results", messages[2].Content+messages[3].Content+messages[4].Content, "314")
	})
}

func TestTurnsRunOneAtATimeInOrder(t *testing.T) {
	inWorld(t, func(w *world) {
		p := w.start(testAgent(at.Step(func(ctx context.Context, req agent.Request) (agent.Response, error) {
			time.Sleep(time.Second)
			return at.Echo()(ctx, req)
		})))
		for i := range 5 {
			equal(w, "turn", must(p.Agent("test", "a").Cast(w.ctx, fmt.Sprint("m", i+1))).Turn, int64(i+1))
		}
		synctest.Wait()
		equal(w, "queued", len(w.show(p, "a").Queued), 4)
		equal(w, "last reply", w.wait(p).Text, "m5")
		for turn := range int64(5) {
			equal(w, "reply", must(p.Wait(w.ctx, "a", turn+1)).Text, fmt.Sprint("m", turn+1))
		}
	})
}

func TestOneKeyIsOneTurnAcrossProcesses(t *testing.T) {
	inWorld(t, func(w *world) {
		work := newProbe("work", taking(time.Second))
		a := testAgent(callThenEcho("work"), work.Tool)
		processes := []*process{w.start(a), w.start(a)}
		replies := make([]legion.Reply, 20)
		var wg sync.WaitGroup
		for i := range replies {
			wg.Go(func() { replies[i] = must(processes[i%2].Execute(w.ctx, "test", "go", legion.Key("k"))) })
		}
		wg.Wait()
		for _, reply := range replies {
			equal(w, "reply", reply, replies[0])
		}
		equal(w, "calls", work.count(), 1)
		_, err := processes[0].Execute(w.ctx, "test", "something else", legion.Key("k"))
		is(w, err, legion.ErrKeyReused)
	})
}

func TestEndingTheWaitDoesNotEndTheTurn(t *testing.T) {
	inWorld(t, func(w *world) {
		p := w.start(testAgent(callThenEcho("work"), newProbe("work", taking(10*time.Second)).Tool))
		ctx, cancel := context.WithTimeout(w.ctx, time.Second)
		defer cancel()
		reply, err := p.Agent("test", "a").Call(ctx, "go")
		is(w, err, context.DeadlineExceeded)
		equal(w, "reply", must(p.Wait(w.ctx, reply.AgentID, reply.Turn)).Text, "ok")
	})
}

func TestCancelAnswersEveryCallAndSparesQueuedMessages(t *testing.T) {
	inWorld(t, func(w *world) {
		hang := newProbe("hang", hangFirst)
		model := at.Script(
			at.Together(at.Call("quick", "{}"), at.Call("hang", "{}"), at.Call("gated", "{}")),
			at.Say("second"),
		)
		gated := newProbe("gated", nil, agent.NeedsApproval())
		a := testAgent(model, newProbe("quick", nil).Tool, hang.Tool, gated.Tool)
		owner, other := w.start(a), w.start(a)
		w.cast(owner, "first")
		w.cast(owner, "never mind")
		is(w, other.Cancel(w.ctx, "a", legion.By("ops"), legion.Because("stuck")), nil)

		reply, err := other.Wait(w.ctx, "a", 1)
		is(w, err, legion.ErrCancelled)
		equal(w, "reason", reply.Error, "stuck")
		equal(w, "next turn", w.wait(other).Text, "second")
		paired(w, lastRequest(model).Messages)
		equal(w, "gated calls", gated.count(), 0)
		is(w, other.Cancel(w.ctx, "a"), legion.ErrNotRecoverable)
	})
}

func TestCancelMidStreamCommitsNothingPartial(t *testing.T) {
	inWorld(t, func(w *world) {
		stopped := false
		p := w.start(testAgent(at.Step(func(ctx context.Context, req agent.Request) (agent.Response, error) {
			req.OnText("half a")
			<-ctx.Done()
			stopped = true
			return agent.Response{Text: "half a"}, nil
		})))
		w.cast(p, "go")
		is(w, p.Cancel(w.ctx, "a"), nil)
		synctest.Wait()
		equal(w, "stopped", stopped, true)
		equal(w, "roles", roles(w.show(p, "a")), []agent.Role{"user"})
	})
}

func TestOutputSchemaGivesATypedResult(t *testing.T) {
	inWorld(t, func(w *world) {
		type verdict struct {
			Refund bool `json:"refund"`
		}
		model := at.Script(at.Say("Sure!"), at.Say(`{"refund":"yes"}`), at.Say("```json\n{\"refund\": true}\n```"))
		a := testAgent(model)
		a.OutputSchema = agent.SchemaFor[verdict]()
		var got verdict
		is(w, must(w.call(w.start(a), "go")).Decode(&got), nil)
		equal(w, "result", got, verdict{true})
		contains(w, lastRequest(model).Messages[4].Content, "against the schema", "refund")

		a.MaxRetries = 1
		_, err := w.start(a).Execute(w.ctx, "test", "go")
		is(w, err, legion.ErrFailed)
	})
}

func TestAFailedTurnIsResumedOrAbandoned(t *testing.T) {
	inWorld(t, func(w *world) {
		work := newProbe("work", nil)
		a := testAgent(at.Script(at.Call("work", ""), at.Call("work", ""), at.Call("work", ""), at.Say("done")),
			work.Tool)
		a.MaxIterations = 2
		p := w.start(a)
		for _, id := range []string{"resumed", "abandoned"} {
			reply, err := p.Agent("test", id).Call(w.ctx, "go")
			is(w, err, legion.ErrFailed)
			contains(w, reply.Error, "max_iterations (2)")
			equal(w, "phase", w.show(p, id).Conversation.Execution.Phase, "failed")
			_, err = p.Recover(w.ctx, id)
			is(w, err, legion.ErrNotRecoverable)
		}
		equal(w, "resumed", must(p.Resume(w.ctx, "resumed")).Text, "done")
		equal(w, "next turn", must(p.Agent("test", "abandoned").Call(w.ctx, "again")).Turn, 2)
		_, err := p.Wait(w.ctx, "abandoned", 1)
		is(w, err, legion.ErrFailed)
		equal(w, "calls", work.count(), 6)
		_, err = p.Resume(w.ctx, "resumed")
		is(w, err, legion.ErrNotRecoverable)
	})
}

func TestAnIdleAgentIsReloadedOnlyAfterItsTimeout(t *testing.T) {
	inWorld(t, func(w *world) {
		p := w.start(testAgent(at.Script(at.Say("1"), at.Say("2"), at.Say("3"))))
		loads := 0
		p.intercept(func(call faultstore.Call, apply func() error) error {
			if call.Method == "Load" {
				loads++
			}
			return apply()
		})
		for i, pause := range []time.Duration{0, 59 * time.Second, 61 * time.Second} {
			w.pass(pause)
			equal(w, "reply", must(w.call(p, "go")).Text, fmt.Sprint(i+1))
			equal(w, "loads", loads, i/2)
		}
	})
}

func TestAnotherProcessesTurnIsNotMissedByACachedAgent(t *testing.T) {
	inWorld(t, func(w *world) {
		a := testAgent(at.Script(at.Say("1"), at.Say("2"), at.Say("3")))
		first, second := w.start(a), w.start(a)
		for i, p := range []*process{first, second, first} {
			equal(w, "reply", must(w.call(p, "go")).Text, fmt.Sprint(i+1))
		}
	})
}

func TestBadMessagesAreRefusedAndStoreNothing(t *testing.T) {
	inWorld(t, func(w *world) {
		other := &agent.Agent{Name: "other", Model: at.Echo()}
		gated := testAgent(callThenEcho("gated"), newProbe("gated", nil, agent.NeedsApproval()).Tool)
		p := w.startWith(legion.Config{
			Agents: []*agent.Agent{gated, other},
			Limits: legion.Limits{MessageBytes: 100, UnreadMessages: 1},
		})
		w.cast(p, "waits")
		w.cast(p, "queued")
		for _, c := range []struct {
			name, id, message string
			image             []agent.Image
			want              error
			says              string
		}{
			{"tset", "b", "hi", nil, legion.ErrUndefined, `"other" "test"`},
			{"test", "", "hi", nil, legion.ErrInvalid, "1 to 128"},
			{"test", "a b", "hi", nil, legion.ErrInvalid, "letters"},
			{"test", "b\x00", "hi", nil, legion.ErrInvalid, `\x00`},
			{"test", strings.Repeat("b", 129), "hi", nil, legion.ErrInvalid, "128"},
			{"test", "b", " \n", nil, legion.ErrInvalid, "empty"},
			{"test", "b", strings.Repeat("x", 101), nil, legion.ErrTooLarge, "limit of 100"},
			{"test", "b", "hi", []agent.Image{{Data: []byte{1}}}, legion.ErrInvalid, "media type"},
			{"test", "b", "hi", []agent.Image{{URL: "file:///x.png"}}, legion.ErrInvalid, "http"},
			{"other", "a", "hi", nil, legion.ErrIDTaken, `belongs to agent "test"`},
			{"test", "a", "hi", nil, legion.ErrInboxFull, "limit of 1"},
		} {
			_, err := p.Agent(c.name, c.id).Call(w.ctx, c.message, legion.Images(c.image...))
			is(w, err, c.want)
			contains(w, err.Error(), c.says)
		}
		equal(w, "agents", len(must(p.List(w.ctx, legion.Filter{})).Items), 1)
		equal(w, "queued", len(w.show(p, "a").Queued), 1)
	})
}

func TestTurnsPastTheProcessLimitWaitInTheStore(t *testing.T) {
	inWorld(t, func(w *world) {
		work := newProbe("work", taking(10*time.Second))
		p := w.startWith(legion.Config{
			Agents: []*agent.Agent{testAgent(callThenEcho("work"), work.Tool)},
			Limits: legion.Limits{RunningTurns: 2},
		})
		for range 6 {
			must(p.NewAgent("test").Cast(w.ctx, "go"))
		}
		w.pass(time.Millisecond)
		for _, want := range []int{2, 4, 6} {
			equal(w, "calls", work.count(), want)
			w.pass(10 * time.Second)
		}
	})
}

func TestRateLimitsHoldAcrossProcesses(t *testing.T) {
	inWorld(t, func(w *world) {
		config := legion.Config{
			Agents:    []*agent.Agent{testAgent(costing(at.Echo(), 60, 0))},
			RateLimit: legion.RateLimit{Tokens: 100},
		}
		first, second := w.startWith(config), w.startWith(config)
		must(first.Execute(w.ctx, "test", "hi", legion.Caller("ann")))
		must(second.Execute(w.ctx, "test", "hi", legion.Caller("ann")))
		_, err := first.Execute(w.ctx, "test", "hi", legion.Caller("ann"))
		var limited *legion.RateLimitError
		if !errors.As(err, &limited) || limited.Limit != "tokens" {
			w.Fatalf("got %v, want the token limit", err)
		}
		must(first.Execute(w.ctx, "test", "hi", legion.Caller("bob")))
		w.pass(limited.RetryAfter)
		must(second.Execute(w.ctx, "test", "hi", legion.Caller("ann")))
	})
}

func TestTheLimitOnRunningAgentsHasTheNameOfItsSetting(t *testing.T) {
	inWorld(t, func(w *world) {
		work := newProbe("work", taking(10*time.Second))
		p := w.startWith(legion.Config{
			Agents:    []*agent.Agent{testAgent(callThenEcho("work"), work.Tool)},
			RateLimit: legion.RateLimit{RunningAgents: 1},
		})
		must(p.NewAgent("test").Cast(w.ctx, "go", legion.Caller("ann")))
		_, err := p.NewAgent("test").Cast(w.ctx, "go", legion.Caller("ann"))
		limited, ok := errors.AsType[*legion.RateLimitError](err)
		if !ok {
			w.Fatalf("got %v, want a RateLimitError", err)
		}
		equal(w, "the refusal", *limited, legion.RateLimitError{Limit: "running_agents", RetryAfter: time.Second})
		w.pass(11 * time.Second)
		must(p.Execute(w.ctx, "test", "go", legion.Caller("ann")))
	})
}

func TestACancelRightAfterAMessageReachesItsTurn(t *testing.T) {
	for before, first := range map[string]at.Step{
		"idle":   at.Say("done"),
		"failed": at.Fail(&agent.ModelError{Err: errors.New("400")}),
	} {
		t.Run(before, func(t *testing.T) {
			inWorld(t, func(w *world) {
				p := w.start(testAgent(at.Step(func(ctx context.Context, req agent.Request) (agent.Response, error) {
					if len(req.Messages) == 1 {
						return first(ctx, req)
					}
					result, err := taking(time.Second)(ctx, 0)
					return agent.Response{Text: result}, err
				})))
				_, _ = w.call(p, "first")
				// So the cancel finds the message stored, and its turn not yet.
				p.intercept(func(call faultstore.Call, apply func() error) error {
					if call.Method == "Commit" {
						time.Sleep(time.Millisecond)
					}
					return apply()
				})
				must(p.Agent("test", "a").Cast(w.ctx, "second"))
				is(w, p.Cancel(w.ctx, "a"), nil)
				_, err := p.Wait(w.ctx, "a", 2)
				is(w, err, legion.ErrCancelled)
			})
		})
	}
}
