package legion

// These tests stop actors from outside, which takes the runtime's own tree. So they
// are here, and not with the other tests of the whole runtime in test/runtime.

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/agent/agenttest"
	"github.com/legion-go/legion/recovery"
	"github.com/legion-go/legion/store/memory"
	"github.com/legion-go/legion/test/support/faultstore"
)

// The ids of actors. Protoactor joins a child's name to its parent's with a slash, and numbers it after a dollar sign.
var (
	runActors     = regexp.MustCompile(`/agents\$[^/]+/[^/]+$`)
	supervisor    = regexp.MustCompile(`/agents\$[^/]+$`)
	sweeper       = regexp.MustCompile(`/sweeper\$[^/]+$`)
	recoveryActor = regexp.MustCompile(`/sweeper\$[^/]+/[^/]+$`)
	committer     = regexp.MustCompile(`/committer\$[^/]+$`)
)

// supervised is a runtime whose actors a test can stop.
type supervised struct {
	*Runtime
	t      *testing.T
	system *actor.ActorSystem

	mu  sync.Mutex
	log strings.Builder
}

func startSupervised(t *testing.T, config Config) *supervised {
	t.Helper()
	s := &supervised{t: t}
	config.Logger = slog.New(slog.NewTextHandler(s, nil))
	rt, err := Start(t.Context(), config)
	if err != nil {
		t.Fatal(err)
	}
	s.Runtime = rt
	t.Cleanup(func() {
		if err := rt.Close(); err != nil || t.Failed() {
			t.Errorf("Close: %v. The log:\n%s", err, &s.log)
		}
	})
	systems := make(chan *actor.ActorSystem, 1)
	rt.tree.Spawn("test", func(ctx actor.Context, message any) {
		if _, started := message.(*actor.Started); started {
			systems <- ctx.ActorSystem()
		}
	}, nil)
	s.system = <-systems
	return s
}

func (s *supervised) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.log.Write(p)
}

// wantLogged fails unless so many lines of the log match a pattern.
func (s *supervised) wantLogged(times int, pattern string) {
	s.t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	if got := len(regexp.MustCompile(pattern).FindAllString(s.log.String(), -1)); got != times {
		s.t.Errorf("%q was logged %d times, want %d", pattern, got, times)
	}
}

// stop stops the actors whose ids match, and returns how many there were.
func (s *supervised) stop(ids *regexp.Regexp) (stopped int) {
	for _, id := range s.system.ProcessRegistry.LocalPIDs.LocalPIDs[0].Keys() {
		if ids.MatchString(id) {
			s.system.Root.Stop(s.system.NewLocalPID(id))
			stopped++
		}
	}
	return stopped
}

// stopOne stops the one actor whose id matches, and leaves time for it to be replaced.
func (s *supervised) stopOne(ids *regexp.Regexp) {
	s.t.Helper()
	if stopped := s.stop(ids); stopped != 1 {
		s.t.Fatalf("%d actors match %s, want 1", stopped, ids)
	}
	pass(time.Second)
}

// wantReplies fails unless the latest turn of each agent is over already, with the reply "done".
func (s *supervised) wantReplies(ids ...string) {
	s.t.Helper()
	for _, id := range ids {
		state, err := s.Show(s.t.Context(), id)
		if err != nil || state.Status != Idle {
			s.t.Fatalf("%s is %s, with the error %v", id, state.Status, err)
		}
		if reply, err := s.Wait(s.t.Context(), id, 0); err != nil || reply.Text != "done" {
			s.t.Errorf("%s replied %q, with the error %v", id, reply.Text, err)
		}
	}
}

// pass lets fake time go by, and everything that it starts come to rest.
func pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

// slowTool counts its calls by their keys. Each takes half a minute.
type slowTool struct {
	mu    sync.Mutex
	calls map[string]int
}

func (s *slowTool) tool(options ...agent.ToolOption) agent.Tool {
	s.calls = map[string]int{}
	return agent.Func("work", "Work.", func(ctx context.Context, _ struct{}) (string, error) {
		s.mu.Lock()
		s.calls[agent.CallFrom(ctx).Key]++
		s.mu.Unlock()
		select {
		case <-time.After(30 * time.Second):
			return "done", nil
		case <-ctx.Done():
			return "", ctx.Err()
		}
	}, options...)
}

// wantCalls fails unless so many different calls have begun, each of them once.
func (s *slowTool) wantCalls(t *testing.T, want int) {
	t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	total := 0
	for times := range maps.Values(s.calls) {
		total += times
	}
	if len(s.calls) != want || total != want {
		t.Errorf("the calls by key are %v, want %d that ran once", s.calls, want)
	}
}

func worker(work agent.Tool) *agent.Agent {
	model := agenttest.Script(agenttest.Call("work", "{}"), agenttest.Echo(), agenttest.Say("done"))
	return &agent.Agent{Name: "worker", Model: model, Tools: []agent.Tool{work}}
}

// interrupted returns a configuration whose store has runs that are interrupted in their tool.
func interrupted(t *testing.T, ids ...string) Config {
	t.Helper()
	config := Config{Store: memory.New(), ShutdownGrace: time.Millisecond}
	config.Agents = []*agent.Agent{worker(new(slowTool).tool(agent.ReadOnly()))}
	first := startSupervised(t, config)
	for _, id := range ids {
		if _, err := first.Agent("worker", id).Cast(t.Context(), "go"); err != nil {
			t.Fatal(err)
		}
	}
	synctest.Wait()
	if err := first.Close(); err != nil {
		t.Fatal(err)
	}
	return config
}

// recoverOneAtATime starts a runtime that is recovering the first of some interrupted runs.
func recoverOneAtATime(t *testing.T, work *slowTool, ids ...string) *supervised {
	t.Helper()
	config := interrupted(t, ids...)
	config.Agents = []*agent.Agent{worker(work.tool(agent.ReadOnly()))}
	// No second sweep comes to the rescue of runs that the first one drops.
	config.Recovery = &recovery.Config{ConcurrentRequestLimit: 1, Interval: time.Hour}
	second := startSupervised(t, config)
	synctest.Wait()
	work.wantCalls(t, 1)
	return second
}

func TestRecoveryOutlastsAStop(t *testing.T) {
	for name, ids := range map[string]*regexp.Regexp{"of a run's actor": runActors, "of the supervisor": supervisor} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var work slowTool
				rt := recoverOneAtATime(t, &work, "a", "b", "c")
				// The second stop shows that the replacement is watched too.
				rt.stopOne(ids)
				rt.stopOne(ids)
				rt.wantLogged(2, `WARN msg="an agent's actor has stopped.* agent_id=a`)
				rt.wantLogged(2, `WARN msg="the actor of a run that is being recovered has stopped" agent_id=a`)
				work.wantCalls(t, 1)

				// The first call goes on undisturbed. When it ends, its run's slot goes to the next.
				pass(29 * time.Second)
				rt.wantReplies("a")
				work.wantCalls(t, 2)
				pass(time.Minute)
				rt.wantReplies("b", "c")
				work.wantCalls(t, 3)
				rt.wantLogged(3, `recovered interrupted run.*outcome=finished`)
				// An actor that retires is no news.
				rt.wantLogged(0, `has stopped.* agent_id=[bc]`)
				if left := rt.stop(runActors) + rt.stop(recoveryActor); left != 0 {
					t.Errorf("%d actors are left with nothing to do", left)
				}
			})
		})
	}
}

func TestRecoveryLearnsWhatARunWaitsForThoughItsActorStopsAsItLetsGo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		config := interrupted(t, "a")
		config.Agents = []*agent.Agent{worker(new(slowTool).tool(agent.NeedsApproval()))}
		var rt *supervised
		config.Store = faultstore.Wrap(config.Store, func(call faultstore.Call, apply func() error) error {
			if len(call.Writes) > 0 && call.Writes[0].Release {
				rt.stop(runActors)
				time.Sleep(time.Second)
			}
			return apply()
		})
		rt = startSupervised(t, config)
		var pending []agent.Pending
		err := rt.RecoverAll(t.Context(), func(reply Reply, _ error) { pending = reply.Pending })
		if err != nil || len(pending) != 1 {
			t.Errorf("the run waits for %v, with the error %v", pending, err)
		}
		rt.wantLogged(1, `an agent's actor has stopped`)
	})
}

func TestAStoppedRecoveryActorKeepsItsLimitItsQueueAndItsWatches(t *testing.T) {
	for name, ids := range map[string]*regexp.Regexp{"itself": recoveryActor, "with the sweeper": sweeper} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var work slowTool
				rt := recoverOneAtATime(t, &work, "a", "b")
				rt.stopOne(ids)
				rt.wantLogged(1, `the Recovery actor has stopped`)
				rt.sweeper.Sweep()
				rt.stopOne(runActors)
				rt.wantLogged(1, `being recovered has stopped" agent_id=a`)
				work.wantCalls(t, 1)

				pass(time.Minute)
				rt.wantReplies("a", "b")
				rt.wantLogged(2, `recovered interrupted run.*outcome=finished`)
			})
		})
	}
}

func TestRecoverAllCarriesOnPastAPanicOfItsCallerAndReturnsIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		rt := startSupervised(t, interrupted(t, "a", "b"))
		err := rt.RecoverAll(t.Context(), func(Reply, error) { panic("in the caller") })
		if err == nil || err.Error() != "panic: in the caller" {
			t.Errorf("got the error %v", err)
		}
		rt.wantReplies("a", "b")
	})
}

func TestAReplyListsTheOpenRequestsThoughItsActorStopsDuringTheLastWrite(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		// The background task keeps the run owned after its turn has ended.
		task := new(slowTool).tool(agent.ReadOnly(), agent.Background())
		pay := new(slowTool).tool(agent.AtMostOnce())
		pay.Name = "pay"
		model := agenttest.Script(agenttest.Call("pay", "{}"), agenttest.Call("work", "{}"), agenttest.Say("done"))
		var rt *supervised
		stopping := faultstore.Wrap(memory.New(), func(call faultstore.Call, apply func() error) error {
			if len(call.Writes) > 0 && !call.Writes[0].Release && call.Writes[0].Changes[0].Execution == nil {
				rt.stop(runActors)
				time.Sleep(time.Second)
			}
			return apply()
		})
		shop := &agent.Agent{Name: "shop", Model: model, Tools: []agent.Tool{task, pay}}
		rt = startSupervised(t, Config{Store: stopping, Agents: []*agent.Agent{shop}})

		// A cancel leaves the payment in doubt.
		if _, err := rt.Agent("shop", "a").Cast(t.Context(), "Pay."); err != nil {
			t.Fatal(err)
		}
		synctest.Wait()
		if err := rt.Cancel(t.Context(), "a"); err != nil {
			t.Fatal(err)
		}
		reply, err := rt.Agent("shop", "a").Call(t.Context(), "Work.")
		if err != nil || reply.Text != "done" || len(reply.Pending) != 1 {
			t.Errorf("got the reply %+v, and the error %v", reply, err)
		}
		rt.wantLogged(1, `an agent's actor has stopped`)
	})
}

func TestAMessageThatComesJustAfterAStopIsAnswered(t *testing.T) {
	stops := map[string]*regexp.Regexp{"an idle actor": runActors, "the supervisor": supervisor, "a service": committer}
	for name, ids := range stops {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
				defer cancel()
				echo := &agent.Agent{Name: "echo", Model: agenttest.Echo()}
				// With one slot, the last message is answered only if the stop has cost none.
				rt := startSupervised(t, Config{
					Store:  memory.New(),
					Agents: []*agent.Agent{echo},
					Limits: Limits{RunningTurns: 1},
				})
				for i, id := range []string{"a", "a", "b"} {
					if i == 1 && rt.stop(ids) != 1 {
						t.Fatalf("no one actor matches %s", ids)
					}
					if reply, err := rt.Agent("echo", id).Call(ctx, "hello"); err != nil || reply.Text != "hello" {
						t.Fatalf("message %d got the reply %q, and the error %v", i+1, reply.Text, err)
					}
					synctest.Wait()
				}
				pass(time.Second)
				restarts := 0
				for _, child := range rt.tree.Describe().Children {
					restarts += child.Restarts
				}
				rt.wantLogged(restarts, `a part of the runtime has stopped`)
				if (restarts == 0) != (ids == runActors) {
					t.Errorf("the tree shows %d restarts of its own children", restarts)
				}
			})
		})
	}
}

// An actor is stopped during each call of the store in turn, so in every state that it goes through.
func TestAStopAtAnyPointRepeatsNothingAndLeavesNothingInDoubt(t *testing.T) {
	for name, ids := range map[string]*regexp.Regexp{"a run's actor": runActors, "the supervisor": supervisor} {
		for stopAt, reached := int64(1), true; reached; stopAt++ {
			t.Run(fmt.Sprintf("%s at call %d", name, stopAt), func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) { reached = refundWithAStop(t, ids, stopAt) })
				if !reached && stopAt < 10 {
					t.Errorf("the turns took only %d calls of the store", stopAt-1)
				}
			})
		}
	}
}

// refundWithAStop runs two turns, with a sub-agent and an approval. It reports whether they made stopAt calls.
func refundWithAStop(t *testing.T, ids *regexp.Regexp, stopAt int64) (reached bool) {
	var work slowTool
	clerk := worker(work.tool(agent.AtMostOnce()))
	refund := clerk.Tools[0].With(agent.NeedsApproval())
	both := agenttest.Together(agenttest.Call("worker", `{"task":"go"}`), agenttest.Call("work", "{}"))
	model := agenttest.Script(both, agenttest.Say("refunded"), agenttest.Say("done"))
	boss := &agent.Agent{Name: "boss", Model: model, Tools: []agent.Tool{refund}, Agents: []*agent.Agent{clerk}}

	var rt *supervised
	var calls atomic.Int64
	stopping := faultstore.Wrap(memory.New(), func(call faultstore.Call, apply func() error) error {
		if !call.Changes() && call.Method != "Load" {
			return apply()
		}
		if calls.Add(1) == stopAt {
			rt.stop(ids)
			// The answer comes when the old actor has gone, and before the new one has started.
			time.Sleep(time.Millisecond)
		}
		return apply()
	})
	rt = startSupervised(t, Config{Store: stopping, Agents: []*agent.Agent{boss}})

	ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
	defer cancel()
	reply, err := rt.Agent("boss", "a").Call(ctx, "Refund it.")
	if err != nil || len(reply.Pending) != 1 || reply.Pending[0].Kind != agent.WaitApproval {
		t.Fatalf("the turn waits for %v, with the error %v", reply.Pending, err)
	}
	if err := rt.Approve(ctx, "a", reply.Pending[0].ID); err != nil {
		t.Fatal(err)
	}
	if _, err := rt.Agent("boss", "a").Call(ctx, "Thanks."); err != nil {
		t.Fatal(err)
	}
	reached = calls.Load() >= stopAt
	rt.wantReplies("a")
	work.wantCalls(t, 2)
	if requests := len(model.Requests()); requests != 3 {
		t.Errorf("the model got %d requests, want 3", requests)
	}
	return reached
}
