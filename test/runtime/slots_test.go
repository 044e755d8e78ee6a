package runtime_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/agent"
	at "github.com/legion-go/legion/agent/agenttest"
	"github.com/legion-go/legion/recovery"
	"github.com/legion-go/legion/story"
)

// crowd counts the steps that are under way.
type crowd struct {
	mu               sync.Mutex
	now, most, inAll int
}

// stay counts a step that lasts for d, or until ctx ends.
func (c *crowd) stay(ctx context.Context, d time.Duration) error {
	c.mu.Lock()
	c.now++
	c.inAll++
	c.most = max(c.most, c.now)
	c.mu.Unlock()
	_, err := taking(d)(ctx, 0)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.now--
	return err
}

func (c *crowd) counts() (now, most, inAll int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.now, c.most, c.inAll
}

func (c *crowd) tool(name string, d time.Duration, options ...agent.ToolOption) agent.Tool {
	run := func(ctx context.Context, _ int) (string, error) { return "ok", c.stay(ctx, d) }
	return newProbe(name, run, options...).Tool
}

func callsOf(count int, tool, arguments string) agent.Response {
	return agent.Response{ToolCalls: slices.Repeat([]agent.ToolCall{{Name: tool, Arguments: arguments}}, count)}
}

func (w *world) startLimited(limits legion.Limits, agents ...*agent.Agent) *process {
	return w.startWith(legion.Config{Agents: agents, Limits: limits, Recovery: &recovery.Config{}})
}

// allFree fails unless no slot of any limit is held or waited for, once the idle runs have left memory.
func (w *world) allFree(p *process) {
	w.Helper()
	w.pass(2 * time.Minute)
	for _, use := range p.Load() {
		if use.Used != 0 || use.Waiting != 0 {
			w.Errorf("with nothing to do, a limit stands at %+v", use)
		}
	}
}

// delegatesTenWays returns an agent that gives ten tasks to agents like itself, and then replies.
func delegatesTenWays(requests *crowd) *agent.Agent {
	a := testAgent(at.Step(func(ctx context.Context, req agent.Request) (agent.Response, error) {
		if err := requests.stay(ctx, time.Second); err != nil || len(req.Messages) > 1 {
			return agent.Response{Text: "done"}, err
		}
		return callsOf(10, "test", `{"task":"more"}`), nil
	}))
	a.Agents = []*agent.Agent{a}
	return a
}

func TestOneMessageStartsOnlySoManySubAgentsAndOnlySomeRunAtOnce(t *testing.T) {
	inWorld(t, func(w *world) {
		var requests crowd
		limits := legion.Limits{TurnSubAgents: 60, RunningTurns: 7}
		first := w.startLimited(limits, delegatesTenWays(&requests))
		w.cast(first, "go")
		// The count must outlast the process, and the sub-agents that have ended.
		w.pass(14500 * time.Millisecond)
		w.lose(first)
		p := w.startLimited(limits, delegatesTenWays(&requests))
		equal(w, "reply", w.wait(p).Text, "done")
		equal(w, "sub-agents", len(w.descendants(p)), 60)
		_, most, _ := requests.counts()
		equal(w, "requests at once", most, 7)

		refusals := 0
		for _, each := range w.descendants(p) {
			for _, m := range w.show(p, each.AgentID).Conversation.Messages {
				refusals += strings.Count(m.Content, "only 60 sub-agents in all")
			}
		}
		equal(w, "refusals: all calls of the sub-agents, but for fifty", refusals, 60*10-50)
		w.allFree(p)
	})
}

func TestTheNextTurnMayStartSubAgentsAgain(t *testing.T) {
	inWorld(t, func(w *world) {
		helper := &agent.Agent{Name: "helper", Model: at.Script(at.Say("found"))}
		root := testAgent(at.Script(
			at.Call("helper", `{"task":"a"}`), at.Echo(), at.Call("helper", `{"task":"b"}`), at.Echo()))
		root.Agents = []*agent.Agent{helper}
		p := w.startLimited(legion.Limits{TurnSubAgents: 1}, root)
		for range 2 {
			equal(w, "reply", must(w.call(p, "go")).Text, "found")
		}
	})
}

func TestACancelStopsATreeAndWhatWaitsInIt(t *testing.T) {
	inWorld(t, func(w *world) {
		var requests crowd
		p := w.startLimited(legion.Limits{SubAgentSteps: 20}, delegatesTenWays(&requests))
		w.cast(p, "go")
		w.pass(3500 * time.Millisecond)
		_, _, before := requests.counts()
		is(w, p.Cancel(w.ctx, "a"), nil)
		synctest.Wait()
		now, _, _ := requests.counts()
		equal(w, "requests under way", now, 0)
		w.allFree(p)
		_, _, after := requests.counts()
		equal(w, "requests", after, before)
	})
}

func TestOneRunsSubAgentsDoNotKeepAnothersWaiting(t *testing.T) {
	inWorld(t, func(w *world) {
		var requests crowd
		small := delegating("small", 1, &agent.Agent{Name: "helper", Model: at.Script(at.Say("found"))})
		p := w.startLimited(legion.Limits{SubAgentSteps: 2}, delegatesTenWays(&requests), small)
		w.cast(p, "go")
		w.pass(30 * time.Second)
		began := time.Now()
		equal(w, "reply", must(p.Execute(w.ctx, "small", "go")).Text, "found")
		if waited := time.Since(began); waited > time.Second {
			w.Errorf("the small run waited %v", waited)
		}
		is(w, p.Cancel(w.ctx, "a"), nil)
	})
}

func TestACommandThatWaitsHasNoTimeoutAndIsNotInDoubtAfterACrash(t *testing.T) {
	inWorld(t, func(w *world) {
		var commands crowd
		command := commands.tool("run", 50*time.Second, agent.AtMostOnce())
		command.StartsProgram = true
		calls := slices.Repeat([]at.Step{at.Call("run", "{}")}, 9)
		a := testAgent(at.Script(at.Together(calls...), at.Say("done")), command)
		limits := legion.Limits{RunningCommands: 2}
		first := w.startLimited(limits, a)
		w.cast(first, "go")
		w.pass(125 * time.Second)
		w.lose(first)

		p := w.startLimited(limits, a)
		equal(w, "calls in doubt", len(w.wait(p).Pending), 2)
		_, most, inAll := commands.counts()
		equal(w, "at once, and in all", []int{most, inAll}, []int{2, 9})
		w.allFree(p)
	})
}

// startsTasks starts so many tasks in its first turn, and only replies in the later ones.
func startsTasks(count int, export agent.Tool) *agent.Agent {
	return testAgent(at.Step(func(_ context.Context, req agent.Request) (agent.Response, error) {
		if len(req.Messages) == 1 {
			return callsOf(count, export.Name, "{}"), nil
		}
		return agent.Response{Text: "noted"}, nil
	}), export)
}

func TestBackgroundTasksPastALimitWaitAndTheirTurnDoesNot(t *testing.T) {
	for name, set := range map[string]func(*agent.Agent, *legion.Limits){
		"max_parallel_calls": func(a *agent.Agent, _ *legion.Limits) { a.MaxParallelCalls = 5 },
		"running_tasks":      func(_ *agent.Agent, l *legion.Limits) { l.RunningTasks = 5 },
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(w *world) {
				var tasks crowd
				var limits legion.Limits
				a := startsTasks(30, tasks.tool("export", time.Minute, agent.Background(), agent.AtLeastOnce()))
				set(a, &limits)
				p := w.startLimited(limits, a)
				began := time.Now()
				equal(w, "reply", must(w.call(p, "go")).Text, "noted")
				equal(w, "wait for the reply", time.Since(began), time.Duration(0))
				equal(w, "tasks", len(w.show(p, "a").Tasks), 30)

				w.pass(7 * time.Minute)
				_, most, inAll := tasks.counts()
				equal(w, "at once, and in all", []int{most, inAll}, []int{5, 30})
				equal(w, "turns", w.show(p, "a").Turn, int64(31))
				w.allFree(p)
			})
		})
	}
}

func TestATaskThatHadNotBegunRunsAfterACrash(t *testing.T) {
	for _, guarantee := range []agent.ToolOption{agent.ReadOnly(), agent.AtLeastOnce()} {
		t.Run("", func(t *testing.T) {
			inWorld(t, func(w *world) {
				var tasks crowd
				a := startsTasks(5, tasks.tool("export", time.Hour/2, agent.Background(), guarantee))
				a.MaxParallelCalls = 2
				first := w.start(a)
				w.cast(first, "go")
				w.lose(first)
				p := w.start(a)
				w.pass(2 * time.Hour)
				_, _, inAll := tasks.counts()
				equal(w, "tasks that began", inAll, 5)
				equal(w, "lost", len(w.events(p, "a", "task_lost")), 2)
				equal(w, "states", statesOfCalls(w, p),
					[]story.State{story.Unanswered, story.Unanswered, story.Done, story.Done, story.Done})
			})
		})
	}
}

func statesOfCalls(w *world, p *process) (states []story.State) {
	for _, item := range must(p.Story(w.ctx, "a")).Items {
		if item.Kind == story.Call {
			states = append(states, item.Step.State)
		}
	}
	return states
}

func TestACancelDropsTheTasksThatWait(t *testing.T) {
	inWorld(t, func(w *world) {
		var tasks crowd
		a := startsTasks(3, tasks.tool("export", time.Minute, agent.Background(), agent.AtMostOnce()))
		p := w.startLimited(legion.Limits{RunningTasks: 1}, a)
		w.cast(p, "go")
		equal(w, "states", statesOfCalls(w, p), []story.State{story.Running, story.Queued, story.Queued})
		is(w, p.Cancel(w.ctx, "a"), nil)
		w.allFree(p)
		_, _, inAll := tasks.counts()
		equal(w, "tasks that began", inAll, 1)
		equal(w, "calls in doubt", len(w.show(p, "a").Pending), 1)
		equal(w, "states", statesOfCalls(w, p), []story.State{story.Waiting, story.NotRun, story.NotRun})
		contains(w, string(w.events(p, "a", "notice")[2].Data), "It had not begun.")
	})
}

func slowReplies(requests *crowd) *agent.Agent {
	return testAgent(at.Step(func(ctx context.Context, _ agent.Request) (agent.Response, error) {
		return agent.Response{Text: "hi"}, requests.stay(ctx, time.Second)
	}))
}

func TestWhenTurnsAreShortEveryUserGetsAsMany(t *testing.T) {
	// The second number of users is more than the waker keeps in line.
	for _, users := range []int{40, 100} {
		t.Run(fmt.Sprint(users), func(t *testing.T) {
			inWorld(t, func(w *world) {
				var requests crowd
				p := w.startLimited(legion.Limits{RunningTurns: 5}, slowReplies(&requests))
				const turnsEach = 4
				end := time.Now().Add(time.Duration(users*turnsEach/5)*time.Second + time.Second/2)
				ctx, cancel := context.WithDeadline(w.ctx, end)
				defer cancel()
				turns := make([]int, users)
				var chatting sync.WaitGroup
				for user := range users {
					chatting.Go(func() {
						for ctx.Err() == nil {
							if _, err := p.Agent("test", fmt.Sprint("user-", user)).Call(ctx, "hello"); err == nil {
								turns[user]++
							}
						}
					})
				}
				chatting.Wait()
				if slices.Min(turns) < turnsEach-1 || slices.Max(turns) > turnsEach+1 {
					w.Errorf("the users got %v turns", turns)
				}
				_, most, inAll := requests.counts()
				equal(w, "at once, and in all", []int{most, inAll}, []int{5, users*turnsEach + 5})
			})
		})
	}
}

func TestALongInboxDoesNotKeepTheOnlySlot(t *testing.T) {
	inWorld(t, func(w *world) {
		var requests crowd
		p := w.startLimited(legion.Limits{RunningTurns: 1}, slowReplies(&requests))
		for range 20 {
			w.cast(p, "again")
		}
		began := time.Now()
		must(p.Agent("test", "other").Call(w.ctx, "hello"))
		equal(w, "wait", time.Since(began), 2*time.Second)
		equal(w, "last turn", w.wait(p).Turn, int64(20))
		equal(w, "takeovers", len(w.events(p, "a", "recovered")), 0)
	})
}

func TestRecoveryGetsItsTurnBesideABacklog(t *testing.T) {
	inWorld(t, func(w *world) {
		var requests crowd
		first := w.start(slowReplies(&requests))
		w.cast(first, "go")
		w.lose(first)
		limits := legion.Limits{RunningTurns: 1}
		p := w.startWith(legion.Config{Agents: []*agent.Agent{slowReplies(&requests)}, Limits: limits})
		for range 100 {
			must(p.NewAgent("test").Cast(w.ctx, "hello"))
		}
		began := time.Now()
		equal(w, "reply", must(p.Recover(w.ctx, "a")).Text, "hi")
		if waited := time.Since(began); waited > 3*time.Second {
			w.Errorf("the recovery waited %v", waited)
		}
	})
}

// readsPages returns an agent whose turn reads so many pages of 30 kB, and takes a second for each.
func readsPages(pages int, reads *crowd) *agent.Agent {
	read := newProbe("read", func(ctx context.Context, _ int) (string, error) {
		return strings.Repeat("x", 30_000), reads.stay(ctx, time.Second)
	}, agent.AtMostOnce())
	a := testAgent(at.Step(func(_ context.Context, req agent.Request) (agent.Response, error) {
		if len(req.Messages) > 2*pages {
			return agent.Response{Text: "read"}, nil
		}
		return callsOf(1, "read", "{}"), nil
	}), read.Tool)
	a.MaxIterations = pages + 1
	return a
}

func TestTurnsThatOutgrowTheMemoryGiveWayAndRepeatNothing(t *testing.T) {
	inWorld(t, func(w *world) {
		const turns, pages, memory = 30, 12, 8_000_000
		var reads crowd
		p := w.startLimited(legion.Limits{MemoryBytes: memory}, readsPages(pages, &reads))
		var calls sync.WaitGroup
		for turn := range turns {
			calls.Go(func() {
				equal(w, "reply", must(p.Agent("test", fmt.Sprint(turn)).Call(w.ctx, "go")).Text, "read")
			})
		}
		var mostUsed int64
		for range 100 {
			w.pass(time.Second)
			mostUsed = max(mostUsed, p.Load()[0].Used)
		}
		calls.Wait()
		if mostUsed > memory || mostUsed < memory/2 {
			w.Errorf("at most %d bytes were in use", mostUsed)
		}
		_, most, inAll := reads.counts()
		equal(w, "at once, and in all", []int{most, inAll}, []int{turns, turns * pages})
		for turn := range turns {
			equal(w, "story", must(p.Story(w.ctx, fmt.Sprint(turn))).Counts, story.Counts{})
		}
		equal(w, "fault", p.Faults()[0].Kind, "overloaded")
		if strings.Contains(w.log.String(), "interrupted") {
			w.Error("recovery took a run that gave way for one that was interrupted")
		}
		w.allFree(p)
	})
}

func TestLargeMessagesAndConversationsWaitForMemoryAndOneAlwaysRuns(t *testing.T) {
	inWorld(t, func(w *world) {
		var requests crowd
		p := w.startLimited(legion.Limits{MemoryBytes: 1_000_000}, slowReplies(&requests))
		// In the second round the messages are small, but the conversations are not.
		for _, message := range []string{strings.Repeat("x", 200_000), "hello"} {
			var calls sync.WaitGroup
			for user := range 5 {
				calls.Go(func() { must(p.Agent("test", fmt.Sprint(user)).Call(w.ctx, message)) })
			}
			calls.Wait()
			_, most, _ := requests.counts()
			equal(w, "turns at once", most, 1)
			w.allFree(p)
		}
	})
}

func TestIdleRunsLeaveMemoryForThoseThatWait(t *testing.T) {
	inWorld(t, func(w *world) {
		var requests crowd
		config := legion.Config{Agents: []*agent.Agent{slowReplies(&requests)}, IdleTimeout: time.Hour}
		config.Limits.MemoryBytes = 10_000_000
		p := w.startWith(config)
		large := strings.Repeat("x", 500_000)
		must(w.call(p, large))
		synctest.Wait()
		for range 2 {
			must(p.NewAgent("test").Cast(w.ctx, large))
		}
		w.pass(time.Second / 2)
		now, _, _ := requests.counts()
		equal(w, "turns at once", now, 2)
	})
}

func TestAReservationIsRefusedWhileOthersHaveTheMemory(t *testing.T) {
	inWorld(t, func(w *world) {
		var requests crowd
		p := w.startLimited(legion.Limits{MemoryBytes: 100_000_000}, slowReplies(&requests))
		ctx, release, err := p.Reserve(w.ctx, 16<<20)
		is(w, err, nil)
		defer release()
		_, _, err = p.Reserve(w.ctx, 1<<20)
		is(w, err, legion.ErrOverloaded)
		equal(w, "a small message's reply", must(w.call(p, "hello")).Text, "hi")

		must(p.NewAgent("test").Cast(ctx, strings.Repeat("x", 1<<20)))
		_, releaseNext, err := p.Reserve(w.ctx, 1<<20)
		is(w, err, nil)
		releaseNext()
		w.allFree(p)
	})
}

func TestCommandsThatWaitHoldUpNothingElse(t *testing.T) {
	inWorld(t, func(w *world) {
		var commands crowd
		export := commands.tool("export", time.Minute, agent.Background(), agent.ReadOnly())
		export.StartsProgram = true
		run := commands.tool("run", 10*time.Second, agent.ReadOnly())
		run.StartsProgram = true
		runner := &agent.Agent{Name: "runner", Tools: []agent.Tool{run}}
		runner.Model = at.Script(at.Call("run", "{}"), at.Say("ran"))
		thinker := &agent.Agent{Name: "thinker", Model: at.Script(at.Say("found"))}
		p := w.startLimited(legion.Limits{RunningCommands: 2, SubAgentSteps: 2},
			startsTasks(3, export), delegating("runs", 5, runner), delegating("thinks", 1, thinker))
		w.cast(p, "go")
		must(p.NewAgent("runs").Cast(w.ctx, "go"))
		w.pass(time.Second)
		began := time.Now()
		must(p.Execute(w.ctx, "thinks", "go"))
		equal(w, "wait of a sub-agent that needs no command", time.Since(began), time.Duration(0))
		w.pass(54 * time.Second)
		_, most, inAll := commands.counts()
		equal(w, "at once, and in all: one task and five calls", []int{most, inAll}, []int{2, 6})
	})
}

func TestAMessageThatWaitsForASlotShowsAsQueued(t *testing.T) {
	inWorld(t, func(w *world) {
		var requests crowd
		p := w.startLimited(legion.Limits{RunningTurns: 1}, slowReplies(&requests))
		w.cast(p, "go")
		must(p.Agent("test", "b").Cast(w.ctx, "go"))
		equal(w, "while it waits", must(p.Lookup(w.ctx, "b")).Unowned, legion.UnownedQueued)
		w.pass(3 * time.Second)
		equal(w, "afterwards", must(p.Lookup(w.ctx, "b")).Unowned, "")
	})
}
