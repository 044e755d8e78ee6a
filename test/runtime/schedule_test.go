package runtime_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/agent/agenttest"
	"github.com/legion-go/legion/recovery"
	"github.com/legion-go/legion/schedule"
	"github.com/legion-go/legion/test/support/faultstore"
	"github.com/legion-go/legion/workflow"
)

// clerk is the agent "test". It notes each turn that it is given, as in "00:10 Write.", by the tick's minute
// and second. The fake clock starts at midnight.
type clerk struct {
	*agent.Agent
	mu    sync.Mutex
	turns []string
	// busy is how long a turn takes.
	busy atomic.Int64
	// open counts the turns that are under way, and mostOpen is the highest that it has been.
	open, mostOpen int
}

func newClerk() *clerk {
	c := &clerk{}
	type note struct {
		Text string `json:"text"`
	}
	work := agent.Func("work", "Work.", func(ctx context.Context, in note) (string, error) {
		due := must(time.Parse(time.RFC3339, agent.CallFrom(ctx).Metadata["scheduled_at"]))
		c.mu.Lock()
		c.turns = append(c.turns, due.Format("04:05 ")+in.Text)
		c.open++
		c.mostOpen = max(c.mostOpen, c.open)
		c.mu.Unlock()
		defer func() {
			c.mu.Lock()
			defer c.mu.Unlock()
			c.open--
		}()
		return taking(time.Duration(c.busy.Load()))(ctx, 0)
	}, agent.AtLeastOnce())
	c.Agent = testAgent(agenttest.Step(func(ctx context.Context, req agent.Request) (agent.Response, error) {
		if last := req.Messages[len(req.Messages)-1]; last.Role == agent.RoleUser {
			return agenttest.Call("work", fmt.Sprintf(`{"text": %q}`, last.Content))(ctx, req)
		}
		return agent.Response{Text: "Done."}, nil
	}), work)
	return c
}

func (c *clerk) seen() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return strings.Join(c.turns, ", ")
}

// tenSeconds is the schedule "s", which says "a" every ten seconds, after any edits.
func tenSeconds(edits ...func(*schedule.Schedule)) schedule.Schedule {
	s := schedule.Schedule{Name: "s", Every: 10 * time.Second, Agent: "test", Message: "a"}
	for _, edit := range edits {
		edit(&s)
	}
	return s
}

func saying(message string) func(*schedule.Schedule) {
	return func(s *schedule.Schedule) { s.Message = message }
}

func (w *world) serve(c *clerk, schedules ...schedule.Schedule) *process {
	agents := []*agent.Agent{c.Agent}
	return w.startWith(legion.Config{Agents: agents, Schedules: schedules, Recovery: &recovery.Config{}})
}

// until lets time pass until so many seconds and a half after the start, which is clear of any tick.
func (w *world) until(seconds int) {
	start := time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC)
	w.pass(time.Until(start.Add(time.Duration(seconds)*time.Second + 500*time.Millisecond)))
}

func (w *world) status(p *process) schedule.Status { return must(p.Schedule(w.ctx, "s")) }

func (w *world) stop(p *process) {
	w.Helper()
	if err := p.Close(); err != nil {
		w.Fatal(err)
	}
}

func TestEachTickFiresOnceAmongProcesses(t *testing.T) {
	inWorld(t, func(w *world) {
		c := newClerk()
		s := tenSeconds(func(s *schedule.Schedule) { s.Every, s.Cron, s.TimeZone = 0, "* 1 * * *", "Europe/Berlin" })
		p := w.serve(c, s)
		w.serve(c, s)
		w.serve(c, s)
		w.until(121)
		equal(w, "turns", c.seen(), "01:00 a, 02:00 a")

		status := w.status(p)
		equal(w, "state", status.State, schedule.Active)
		equal(w, "counts", status.Counts, schedule.Counts{Fired: 2})
		equal(w, "next", status.Next[0].Format(time.RFC3339), "2000-01-01T01:03:00+01:00")
		equal(w, "reply", must(p.Wait(w.ctx, status.Last.AgentID, status.Last.Turn)).Text, "Done.")
		equal(w, "list", must(p.Schedules(w.ctx, legion.ScheduleFilter{})).Items, []schedule.Status{status})
	})
}

func TestSchedulesComeInPages(t *testing.T) {
	inWorld(t, func(w *world) {
		p := w.serve(newClerk(), tenSeconds())
		synctest.Wait()
		for _, name := range []string{"one", "two", "Sched", "three"} {
			added := tenSeconds()
			added.Name = name
			must(p.AddSchedule(w.ctx, added))
		}
		pagesOf := func(filter legion.ScheduleFilter) string {
			var names []string
			for {
				page := must(p.Schedules(w.ctx, filter))
				for _, each := range page.Items {
					names = append(names, each.Name)
				}
				filter.Cursor = page.Next
				if page.Next == "" {
					return strings.Join(names, " ")
				}
				names = append(names, "|")
			}
		}
		equal(w, "all", pagesOf(legion.ScheduleFilter{Limit: 2}), "three Sched | two one | s")
		equal(w, "a search", pagesOf(legion.ScheduleFilter{Search: "T", Limit: 1}), "three | two")
		equal(w, "a search for what every stored id has", pagesOf(legion.ScheduleFilter{Search: "sched"}), "Sched")
		_, err := p.Schedules(w.ctx, legion.ScheduleFilter{Cursor: "next"})
		is(w, err, legion.ErrInvalid)
	})
}

func TestAScheduleIsNoAgent(t *testing.T) {
	inWorld(t, func(w *world) {
		c := newClerk()
		p := w.serve(c, tenSeconds())
		w.until(20)
		page := must(p.List(w.ctx, legion.Filter{Limit: 2}))
		equal(w, "the page", []any{len(page.Items), page.Next}, []any{2, ""})
		equal(w, "totals", must(p.Totals(w.ctx)), legion.Totals{})
		is(w, p.Cancel(w.ctx, "schedule/s"), legion.ErrInvalid)
		is(w, p.Delete(w.ctx, "schedule/s", legion.Force()), legion.ErrInvalid)
		equal(w, "pruned", must(p.Prune(w.ctx, time.Millisecond)), 2)

		w.stop(p)
		w.until(30)
		equal(w, "open runs", len(must(legion.Config{Store: w.store}.CheckOpenRuns(w.ctx))), 0)
		p = w.serve(c, tenSeconds())
		w.until(31)
		equal(w, "turns", c.seen(), "00:10 a, 00:20 a, 00:30 a")
		equal(w, "faults", len(p.Faults()), 0)
	})
}

// The process is cut off at each call that a tick makes of the store, before that is applied or after.
// Its successor has another message, and is late enough for the tick to count as missed.
func TestATickOutlastsItsProcess(t *testing.T) {
	for call := range 4 {
		for _, isApplied := range []bool{false, true} {
			t.Run(fmt.Sprint(call, isApplied), func(t *testing.T) {
				inWorld(t, func(w *world) {
					c := newClerk()
					all := func(s *schedule.Schedule) { s.Missed, s.AgentID = schedule.MissedAll, "a" }
					p := w.serve(c, tenSeconds(all))
					w.until(9)
					var calls atomic.Int64
					p.intercept(func(made faultstore.Call, apply func() error) error {
						if !made.Changes() || calls.Add(1) != int64(call+1) {
							return apply()
						}
						p.cut.Store(true)
						if isApplied {
							_ = apply()
						}
						return faultstore.ErrInjected
					})
					w.until(10)
					equal(w, "cut off", p.cut.Load(), true)
					w.lose(p)
					w.until(55)
					p = w.serve(c, tenSeconds(all, saying("b")))
					w.until(56)

					var due []string
					for _, e := range w.events(p, "a", "turn_started") {
						_, after, _ := strings.Cut(string(e.Data), `"scheduled_at":"2000-01-01T00:`)
						due = append(due, after[:5])
					}
					equal(w, "ticks", due, []string{"00:10", "00:20", "00:30", "00:40", "00:50"})
					equal(w, "counts", w.status(p).Counts, schedule.Counts{Fired: 5})
				})
			})
		}
	}
}

// The process freezes as it sends a tick, and goes on when its peer has taken the schedule over and paused it.
func TestAFrozenProcessRepeatsNoTickAndUndoesNoPause(t *testing.T) {
	inWorld(t, func(w *world) {
		c := newClerk()
		frozen := w.serve(c, tenSeconds())
		w.until(9)
		thaw := make(chan struct{})
		var isFrozen atomic.Bool
		frozen.intercept(func(made faultstore.Call, apply func() error) error {
			if len(made.Posts) > 0 {
				isFrozen.Store(true)
			}
			if isFrozen.Load() {
				<-thaw
			}
			return apply()
		})
		w.until(11)
		p := w.serve(c, tenSeconds())
		w.until(45)
		paused := must(p.PauseSchedule(w.ctx, "s"))
		turns := c.seen()
		contains(w, turns, "00:10 a", "00:40 a")
		close(thaw)
		w.until(65)
		equal(w, "turns", c.seen(), turns)
		equal(w, "the schedule", w.status(frozen), paused)
	})
}

func TestATickOutlastsLostAnswers(t *testing.T) {
	inWorld(t, func(w *world) {
		c := newClerk()
		p := w.serve(c, tenSeconds())
		var calls atomic.Int64
		p.intercept(func(made faultstore.Call, apply func() error) error {
			err := apply()
			if made.Changes() && calls.Add(1)%2 == 1 {
				return faultstore.ErrInjected
			}
			return err
		})
		w.until(35)
		equal(w, "turns", c.seen(), "00:10 a, 00:20 a, 00:30 a")
		equal(w, "counts", w.status(p).Counts, schedule.Counts{Fired: 3})
	})
}

func TestMissedTicks(t *testing.T) {
	for _, test := range []struct {
		missed schedule.Missed
		every  time.Duration
		backAt int
		turns  string
		counts schedule.Counts
	}{
		{"", 2 * time.Minute, 450, "06:00 a", schedule.Counts{Fired: 1, Missed: 2}},
		{schedule.MissedSkip, 2 * time.Minute, 450, "", schedule.Counts{Missed: 3}},
		{schedule.MissedSkip, 2 * time.Minute, 400, "06:00 a", schedule.Counts{Fired: 1, Missed: 2}},
		{schedule.MissedAll, 2 * time.Minute, 450, "02:00 a, 04:00 a, 06:00 a", schedule.Counts{Fired: 3}},
	} {
		t.Run(fmt.Sprint(test.missed, test.backAt), func(t *testing.T) {
			inWorld(t, func(w *world) {
				c := newClerk()
				c.busy.Store(int64(time.Second))
				s := tenSeconds(func(s *schedule.Schedule) { s.Missed, s.Every = test.missed, test.every })
				w.stop(w.serve(c, s))
				w.until(test.backAt)
				p := w.serve(c, s)
				w.until(test.backAt + 10)
				equal(w, "turns", c.seen(), test.turns)
				equal(w, "counts", w.status(p).Counts, test.counts)
				equal(w, "ran one at a time", c.mostOpen <= 1, true)
			})
		})
	}
}

func TestOnlyTheNewestHundredMissedTicksFire(t *testing.T) {
	inWorld(t, func(w *world) {
		c := newClerk()
		s := tenSeconds(func(s *schedule.Schedule) { s.Missed, s.AgentID = schedule.MissedAll, "a" })
		w.stop(w.serve(c, s))
		w.until(1200)
		p := w.serve(c, s)
		w.until(1201)
		equal(w, "counts", w.status(p).Counts, schedule.Counts{Fired: 100, Missed: 20})
		equal(w, "the first turn", c.seen()[:7], "03:30 a")
	})
}

func TestOverlappingTicks(t *testing.T) {
	for _, agentID := range []string{"", "a"} {
		for overlap, want := range map[schedule.Overlap]string{
			schedule.OverlapSkip:  "00:10 a, 00:40 a",
			schedule.OverlapQueue: "00:10 a, 00:20 a, 00:30 a, 00:40 a",
		} {
			t.Run(string(overlap)+agentID, func(t *testing.T) {
				inWorld(t, func(w *world) {
					c := newClerk()
					c.busy.Store(int64(25 * time.Second))
					p := w.serve(c, tenSeconds(func(s *schedule.Schedule) { s.Overlap, s.AgentID = overlap, agentID }))
					w.until(31)
					equal(w, "turns while the first runs", c.seen(), "00:10 a")
					if overlap == schedule.OverlapSkip {
						equal(w, "ticks that it has held up", w.status(p).Last.HeldUp, 2)
						contains(w, w.log.String(), `level=WARN msg="a schedule skips ticks`)
					}
					c.busy.Store(0)
					w.until(45)
					equal(w, "turns", c.seen(), want)
					equal(w, "most at once", c.mostOpen, 1)
					fired := int64(strings.Count(want, "a"))
					equal(w, "counts", w.status(p).Counts, schedule.Counts{Fired: fired, Skipped: 4 - fired})
				})
			})
		}
	}
}

func TestAFailedTurnHoldsUpNoTick(t *testing.T) {
	inWorld(t, func(w *world) {
		failing := testAgent(agenttest.Script())
		p := w.startWith(legion.Config{Agents: []*agent.Agent{failing}, Schedules: []schedule.Schedule{tenSeconds()}})
		w.until(20)
		equal(w, "status", w.show(p, w.status(p).Last.AgentID).Status, legion.Failed)
		equal(w, "counts", w.status(p).Counts, schedule.Counts{Fired: 2})
	})
}

func TestATurnThatNobodyRecoversHoldsUpNoTick(t *testing.T) {
	inWorld(t, func(w *world) {
		c := newClerk()
		c.busy.Store(int64(time.Hour))
		config := legion.Config{
			Agents: []*agent.Agent{c.Agent}, Schedules: []schedule.Schedule{tenSeconds()}, ShutdownGrace: time.Second,
		}
		p := w.startWith(config)
		w.until(10)
		w.stop(p)
		w.startWith(config)
		w.until(20)
		equal(w, "turns", c.seen(), "00:10 a, 00:20 a")
	})
}

func TestARollingDeployChangesAScheduleOnce(t *testing.T) {
	inWorld(t, func(w *world) {
		c := newClerk()
		before := tenSeconds()
		after := tenSeconds(saying("b"))
		old := w.serve(c, before)
		w.until(5)
		w.serve(c, after)
		w.until(15)
		w.stop(old)
		w.until(25)
		// An old process that comes back does not bring its version with it.
		w.serve(c, before)
		w.until(45)
		equal(w, "turns", c.seen(), "00:10 a, 00:20 b, 00:30 b, 00:40 b")
	})
}

func TestNewTimesCountFromTheDeploy(t *testing.T) {
	inWorld(t, func(w *world) {
		c := newClerk()
		once := tenSeconds(func(s *schedule.Schedule) { s.Every, s.At = 0, time.Now().AddDate(1, 0, 0) })
		w.stop(w.serve(c, once))
		w.until(35)
		w.serve(c, tenSeconds())
		w.until(45)
		equal(w, "turns", c.seen(), "00:40 a")
	})
}

func TestAScheduleThatIsDroppedStops(t *testing.T) {
	inWorld(t, func(w *world) {
		c := newClerk()
		old := w.serve(c, tenSeconds())
		p := w.serve(c)
		w.until(15)
		is(w, p.RemoveSchedule(w.ctx, "s"), legion.ErrInvalid)
		w.stop(old)
		w.until(45)
		equal(w, "turns", c.seen(), "00:10 a")
		equal(w, "state", w.status(p).State, schedule.Dormant)
		equal(w, "next", len(w.status(p).Next), 0)

		old = w.serve(c, tenSeconds())
		w.until(55)
		equal(w, "turns after a rollback", c.seen(), "00:10 a, 00:40 a, 00:50 a")

		w.stop(old)
		w.until(65)
		must(p.Prune(w.ctx, time.Second))
		_, err := p.Schedule(w.ctx, "s")
		is(w, err, legion.ErrNotFound)
	})
}

func TestAPauseOutlastsADeploy(t *testing.T) {
	inWorld(t, func(w *world) {
		c := newClerk()
		p := w.serve(c, tenSeconds())
		w.until(15)
		equal(w, "state", must(p.PauseSchedule(w.ctx, "s")).State, schedule.Paused)
		w.stop(p)
		p = w.serve(c, tenSeconds(saying("b")))
		w.until(32)
		tick := must(p.RunSchedule(w.ctx, "s"))
		equal(w, "the last tick", *w.status(p).Last, tick)
		w.until(45)
		equal(w, "state", must(p.ResumeSchedule(w.ctx, "s")).State, schedule.Active)
		w.until(55)
		equal(w, "turns", c.seen(), "00:10 a, 00:32 b, 00:50 b")
		equal(w, "counts", w.status(p).Counts, schedule.Counts{Fired: 3})
	})
}

func TestARunThatIsAskedForAgainUnderItsKeyIsSentOnce(t *testing.T) {
	inWorld(t, func(w *world) {
		c := newClerk()
		p := w.serve(c, tenSeconds())
		w.until(2)
		first := must(p.RunSchedule(w.ctx, "s", legion.Key("k")))
		w.until(12)
		again := must(p.RunSchedule(w.ctx, "s", legion.Key("k")))
		equal(w, "the conversation", again.AgentID, first.AgentID)
		equal(w, "the last tick is by hand", w.status(p).Last.Manual, false)
		must(p.RunSchedule(w.ctx, "s", legion.Key("other")))
		_, err := p.RunSchedule(w.ctx, "s", legion.First())
		is(w, err, legion.ErrInvalid)
		w.until(15)
		equal(w, "turns", c.seen(), "00:02 a, 00:10 a, 00:12 a")
		equal(w, "counts", w.status(p).Counts, schedule.Counts{Fired: 3})
	})
}

func TestACommandFiresNothingByItself(t *testing.T) {
	inWorld(t, func(w *world) {
		c := newClerk()
		command := w.startWith(legion.Config{OnDemand: true, Schedules: []schedule.Schedule{tenSeconds(saying("b"))}})
		equal(w, "state before any server", w.status(command).State, schedule.Dormant)
		equal(w, "next before any server", len(w.status(command).Next), 5)

		p := w.serve(c, tenSeconds())
		must(command.PauseSchedule(w.ctx, "s"))
		equal(w, "the version that is shown", must(command.ResumeSchedule(w.ctx, "s")).Message, "a")
		w.until(2)
		must(command.RunSchedule(w.ctx, "s"))
		w.until(3)
		equal(w, "turns", c.seen(), "00:02 a")
		w.stop(p)
		w.until(35)
		equal(w, "counts", w.status(command).Counts, schedule.Counts{Fired: 1})
	})
}

func TestSchedulesMadeAtRunTime(t *testing.T) {
	inWorld(t, func(w *world) {
		c := newClerk()
		w.serve(c)
		command := w.startWith(legion.Config{OnDemand: true})
		added := must(command.AddSchedule(w.ctx, tenSeconds()))
		equal(w, "added again", must(command.AddSchedule(w.ctx, tenSeconds())), added)
		_, err := command.AddSchedule(w.ctx, tenSeconds(saying("b")))
		is(w, err, legion.ErrIDTaken)
		w.until(15)

		is(w, command.RemoveSchedule(w.ctx, "s"), nil)
		is(w, command.RemoveSchedule(w.ctx, "s"), legion.ErrNotFound)
		w.until(25)
		must(command.AddSchedule(w.ctx, tenSeconds(saying("b"))))
		w.until(35)

		p := w.serve(c, tenSeconds(saying("c")))
		w.until(45)
		equal(w, "turns", c.seen(), "00:10 a, 00:30 b, 00:40 c")
		equal(w, "from the configuration", w.status(command).FromConfig, true)
		_, err = p.AddSchedule(w.ctx, tenSeconds(saying("c")))
		is(w, err, legion.ErrIDTaken)
	})
}

func TestASingleTimeFiresOnce(t *testing.T) {
	inWorld(t, func(w *world) {
		c := newClerk()
		in := func(name string, d time.Duration) schedule.Schedule {
			return schedule.Schedule{Name: name, At: time.Now().Add(d), Agent: "test", Message: name}
		}
		configured := []schedule.Schedule{in("s", 5*time.Second), in("past", -time.Hour)}
		p := w.serve(c, configured...)
		must(p.AddSchedule(w.ctx, in("now", 0)))
		_, err := p.AddSchedule(w.ctx, in("late", -time.Hour))
		is(w, err, legion.ErrInvalid)
		w.until(10)
		equal(w, "state", w.status(p).State, schedule.Finished)

		must(p.Prune(w.ctx, time.Second))
		w.stop(p)
		p = w.serve(c, configured...)
		w.until(15)
		equal(w, "turns", c.seen(), "00:00 now, 00:05 s")
		equal(w, "schedules that a prune leaves", len(must(p.Schedules(w.ctx, legion.ScheduleFilter{})).Items), 2)
	})
}

func TestARefusedTickDoesNotEndItsSchedule(t *testing.T) {
	inWorld(t, func(w *world) {
		c := newClerk()
		other := w.start(&agent.Agent{Name: "other", Model: agenttest.Echo()})
		must(other.Agent("other", "a").Call(w.ctx, "Hello."))
		p := w.serve(c, tenSeconds(func(s *schedule.Schedule) { s.AgentID = "a" }))
		w.until(15)
		contains(w, w.status(p).LastError, `id a belongs to agent "other"`)
		contains(w, w.log.String(), "tick was refused")
		is(w, other.Delete(w.ctx, "a"), nil)
		w.until(25)
		equal(w, "turns", c.seen(), "00:20 a")
		equal(w, "counts", w.status(p).Counts, schedule.Counts{Fired: 1, Refused: 1})
		equal(w, "the last error", w.status(p).LastError, "")
	})
}

func TestManyChangesAtOnceAllCount(t *testing.T) {
	inWorld(t, func(w *world) {
		c := newClerk()
		processes := []*process{w.serve(c, tenSeconds()), w.serve(c, tenSeconds())}
		var callers sync.WaitGroup
		for _, p := range slices.Repeat(processes, 5) {
			callers.Go(func() { must(p.RunSchedule(w.ctx, "s")) })
		}
		callers.Wait()
		equal(w, "counts", w.status(processes[0]).Counts, schedule.Counts{Fired: 10})
	})
}

func TestMistakesInSchedules(t *testing.T) {
	inWorld(t, func(w *world) {
		c := newClerk()
		unknown := tenSeconds(func(s *schedule.Schedule) { s.Name, s.Agent = "unknown", "nobody" })
		wrong := tenSeconds(func(s *schedule.Schedule) { s.Name, s.TimeZone, s.AgentID = "wrong", "Berlin", "a b" })
		_, err := legion.Start(w.ctx, legion.Config{
			Store:     w.store,
			Agents:    []*agent.Agent{c.Agent},
			Schedules: []schedule.Schedule{tenSeconds(), tenSeconds(), unknown, wrong},
		})
		is(w, err, legion.ErrInvalid)
		contains(w, err.Error(), `schedule "s": another schedule has the same name`,
			`schedule "unknown": agent: no agent or workflow is named "nobody"`,
			`schedule "wrong": time_zone: "Berlin" is not`, `schedule "wrong": agent_id: "a b" is not`)

		p := w.serve(c)
		_, err = p.AddSchedule(w.ctx, wrong)
		is(w, err, legion.ErrInvalid)
		_, err = p.AddSchedule(w.ctx, unknown)
		is(w, err, legion.ErrUndefined)
		_, err = p.PauseSchedule(w.ctx, "no\x00such")
		is(w, err, legion.ErrNotFound)
		_, err = p.RunSchedule(w.ctx, "unknown")
		is(w, err, legion.ErrNotFound)
		w.stop(p)
		_, err = p.Schedules(w.ctx, legion.ScheduleFilter{})
		is(w, err, legion.ErrClosed)
	})
}

func TestAScheduleStartsAWorkflow(t *testing.T) {
	inWorld(t, func(w *world) {
		type books struct {
			Region string `json:"region"`
		}
		closing := workflow.New("closing", func(run *workflow.Context, in books) (string, error) {
			return in.Region, workflow.Sleep(run, 15*time.Second)
		})
		s := tenSeconds(saying(`{"region": "eu"}`), func(s *schedule.Schedule) { s.Agent = "closing" })
		p := w.startWith(legion.Config{Workflows: []workflow.Definition{closing}, Schedules: []schedule.Schedule{s}})
		w.until(26)
		equal(w, "counts", w.status(p).Counts, schedule.Counts{Fired: 1, Skipped: 1})

		// A command can start it too, although only its peer defines it.
		tick := must(w.startWith(legion.Config{OnDemand: true}).RunSchedule(w.ctx, "s"))
		w.until(45)
		equal(w, "result", must(p.Wait(w.ctx, tick.AgentID, 0)).Text, "eu")
		_, err := p.Agent("closing", tick.AgentID).Cast(w.ctx, s.Message)
		is(w, err, legion.ErrIDTaken)

		s.Name, s.AgentID = "other", "a"
		_, err = p.AddSchedule(w.ctx, s)
		is(w, err, legion.ErrInvalid)
		contains(w, err.Error(), "agent_id: closing is a workflow")
		s.AgentID, s.Message = "", `{"region": 5}`
		_, err = p.AddSchedule(w.ctx, s)
		is(w, err, legion.ErrInvalid)
		contains(w, err.Error(), "message: the input of workflow closing is")
	})
}
