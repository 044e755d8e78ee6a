package simulation

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/agent/agenttest"
	"github.com/legion-go/legion/schedule"
	"github.com/legion-go/legion/workflow"
)

// The schedules of a scenario. Each tick runs one step, whose label is the schedule's name and the tick's time.
// None may leave a tick out, and each is paused once it has had enough.

const (
	kindTick = "tick"
	// ticksWanted is how many of its ticks run before a schedule is paused.
	ticksWanted = 3
)

var configuredSchedules = []schedule.Schedule{
	{
		Name: "flows", Every: time.Second, Agent: "ticked_flow", Message: "{}",
		Missed: schedule.MissedAll, Overlap: schedule.OverlapQueue,
	},
	{
		Name: "turns", Every: time.Second, Agent: "ticked_agent", Message: "Tick.", AgentID: "ticked",
		Missed: schedule.MissedAll, Overlap: schedule.OverlapQueue,
	},
}

// singleSchedule is added at run time.
func (w *world) singleSchedule() schedule.Schedule {
	return schedule.Schedule{Name: "single", At: w.began.Add(2 * time.Second), Agent: "ticked_agent", Message: "Tick."}
}

// addSchedules adds the schedules, with the workflow and the agent that they start.
func (p *process) addSchedules(d *definitions) {
	tick := agent.Func(kindTick, "Ticks.", func(ctx context.Context, _ struct{}) (string, error) {
		call := agent.CallFrom(ctx)
		label := call.Metadata["schedule"] + " " + call.Metadata["scheduled_at"]
		return "ticked", p.effect(ctx, effect{kind: kindTick, label: label, key: call.Key, root: call.RootID})
	}, agent.AtLeastOnce(), agent.Timeout(effectTimeout))

	model := agenttest.Step(func(ctx context.Context, req agent.Request) (agent.Response, error) {
		p.countModelCall()
		if last := req.Messages[len(req.Messages)-1]; last.Role == agent.RoleTool && !last.IsError {
			return agent.Response{Text: "Done."}, nil
		}
		return agenttest.Call(kindTick, "{}")(ctx, req)
	})
	ticked := workflow.New("ticked_flow", func(w *workflow.Context, in struct{}) (string, error) {
		return workflow.Call[string](w, tick, in)
	}, workflow.DeliverTo("out"))
	ticker := &agent.Agent{Name: "ticked_agent", Model: model, Tools: []agent.Tool{tick}, DeliverTo: "out"}
	d.agents = append(d.agents, ticker)
	d.workflows = append(d.workflows, ticked)
	d.schedules = configuredSchedules
}

// manageSchedules is the operator of the schedules.
func (w *world) manageSchedules() {
	single := w.singleSchedule()
	w.mustSucceed("adding a schedule", func(p *process) error {
		_, err := p.AddSchedule(w.ctx, single)
		return err
	})
	w.awaitTicks(single.Name, 1)
	for _, s := range configuredSchedules {
		w.awaitTicks(s.Name, ticksWanted)
		w.mustSucceed("a pause", func(p *process) error {
			status, err := p.PauseSchedule(w.ctx, s.Name)
			w.record.with(func(int) { w.record.pauses[s.Name] = pause{at: time.Now(), counts: status.Counts} })
			return err
		})
	}
}

// pause is when a schedule's pause was acknowledged, and what the schedule said of its ticks.
type pause struct {
	at     time.Time
	counts schedule.Counts
}

func (w *world) mustSucceed(what string, request func(*process) error) {
	if err := w.insist(0, nil, request); err != nil {
		w.record.complain(5, "%s failed: %v", what, err)
	}
}

func (w *world) awaitTicks(name string, wanted int) {
	for ran := 0; ran < wanted && time.Since(w.began) < patience; time.Sleep(100 * time.Millisecond) {
		w.record.with(func(int) { ran = len(w.record.ticksOf(name)) })
	}
}

// ticksOf returns the keys under which each tick of a schedule has run, by the time that it was due.
func (r *record) ticksOf(name string) map[time.Time][]string {
	keys := map[time.Time][]string{}
	for _, e := range r.applied {
		if scheduled, isOwn := strings.CutPrefix(e.label, name+" "); isOwn && e.kind == kindTick {
			due, _ := time.Parse(time.RFC3339, scheduled) // A wrong time shows as a gap.
			if !slices.Contains(keys[due], e.key) {
				keys[due] = append(keys[due], e.key)
			}
		}
	}
	return keys
}

func (c *checker) ticksFireOnce() {
	for _, e := range c.began {
		_, scheduled, _ := strings.Cut(e.label, " ")
		due, _ := time.Parse(time.RFC3339, scheduled)
		c.require(e.kind != kindTick || !e.at.Before(due), 5, "the tick %s came early, at %v", e.label, e.at)
	}
	single := slices.Concat(slices.Collect(maps.Values(c.ticksOf("single")))...)
	c.require(len(single) == 1, 3, "the single tick ran %d times", len(single))

	for _, s := range configuredSchedules {
		keys := c.ticksOf(s.Name)
		times := slices.SortedFunc(maps.Keys(keys), time.Time.Compare)
		paused := c.pauses[s.Name]
		c.require(len(times) >= ticksWanted, 5, "%s has stopped after %d ticks", s.Name, len(times))
		// The pause may find a tick that a lost process was sending, and has not counted.
		uncounted := int64(len(times)) - paused.counts.Fired
		c.require(uncounted == 0 || (uncounted == 1 && c.hadFault), 1,
			"%s counts %+v, and %d ticks ran", s.Name, paused.counts, len(times))
		for i, due := range times {
			c.require(len(keys[due]) == 1, 3, "the tick of %s at %v ran %d times", s.Name, due, len(keys[due]))
			c.require(i == 0 || due.Sub(times[i-1]) == s.Every, 1, "%s lost the tick before %v", s.Name, due)
			c.require(!due.After(paused.at), 1, "%s fired at %v, after its pause", s.Name, due)
		}
	}
}
