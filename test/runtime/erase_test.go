package runtime_test

import (
	"bytes"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/agent/agenttest"
	"github.com/legion-go/legion/delivery"
	"github.com/legion-go/legion/schedule"
	"github.com/legion-go/legion/store"
	"github.com/legion-go/legion/test/support/faultstore"
)

var (
	annOfZeta = legion.Identity{Tenant: "zeta", User: "ann"}
	onlyAnn   = legion.Selector{Tenant: new("acme"), User: new("ann")}
)

// paidAgent costs a dollar a turn.
func paidAgent() *agent.Agent { return testAgent(costly{saysOK()}) }

// chat runs a turn, and returns the conversation's stored id.
func (w *world) chat(p *process, id, message string, options ...legion.MessageOption) string {
	return must(p.Agent("test", id).Call(w.ctx, message, options...)).AgentID
}

// storedIDs returns the ids of all agents and schedules, sorted.
func (w *world) storedIDs() (ids []string) {
	for _, head := range must(w.store.List(w.ctx, store.Filter{})) {
		ids = append(ids, head.ID)
	}
	slices.Sort(ids)
	return ids
}

func hourlyTo(name, agentID string) schedule.Schedule {
	return schedule.Schedule{Name: name, Every: time.Hour, Agent: "test", Message: "tick", AgentID: agentID}
}

func hourlyFor(who legion.Identity, name, agentID string) schedule.Schedule {
	s := hourlyTo(name, agentID)
	s.Tenant = who.Tenant
	s.User = who.User
	return s
}

func TestAnErasureTakesAllOfAUserAndNothingElse(t *testing.T) {
	inWorld(t, func(w *world) {
		p := w.start(paidAgent())
		ann := w.chat(p, "a", "hello", legion.For(annOfAcme))
		kept := []string{w.chat(p, "a", "hello"), w.chat(p, "a", "hello", legion.For(bobOfAcme))}
		kept = append(kept, w.chat(p, "a", "hello", legion.For(annOfZeta)), "schedule/bobs", "schedule/nobodys")
		between := must(p.Fork(w.ctx, ann, 0, "between")).AgentID
		fork := must(p.Fork(w.ctx, between, 0, "fork")).AgentID
		must(0, p.Delete(w.ctx, between))
		for _, s := range []schedule.Schedule{
			hourlyFor(annOfAcme, "anns", ""), hourlyTo("points", ann), hourlyTo("dangles", between),
			hourlyFor(bobOfAcme, "bobs", "a"), hourlyTo("nobodys", "a"),
		} {
			must(p.AddSchedule(w.ctx, s))
		}

		before := w.storedIDs()
		plan := must(p.Erase(w.ctx, onlyAnn, legion.DryRun()))
		equal(t, "what a dry run leaves", w.storedIDs(), before)
		erased := must(p.Erase(w.ctx, onlyAnn))
		equal(t, "the dry run", plan, erased)
		equal(t, "the conversations", erased.Conversations, []string{ann, fork})
		equal(t, "the schedules", erased.Schedules, []string{"dangles", "points", "anns"})
		equal(t, "what is left", w.storedIDs(), slices.Sorted(slices.Values(kept)))

		spent := func(tenant string) (calls int64) {
			for _, use := range must(w.store.Usage(w.ctx, store.UsageFilter{Tenant: tenant})) {
				calls += use.ModelCalls
			}
			return calls
		}
		equal(t, "the tenant's use without one user", spent("acme"), 2)
		equal(t, "the report", must(p.Erase(w.ctx, legion.Selector{Tenant: new("acme")})).Usage, true)
		equal(t, "the use of each tenant", []int64{spent("acme"), spent("zeta")}, []int64{0, 1})

		// The run was still in memory.
		w.chat(p, "a", "anew", legion.For(annOfAcme))
		equal(t, "the messages under the same id", len(w.show(p, ann).Conversation.Messages), 2)
	})
}

func TestNoSelectorIsWiderThanItLooks(t *testing.T) {
	inWorld(t, func(w *world) {
		p := w.start(paidAgent())
		gold := legion.Labels(map[string]string{"plan": "gold"})
		for _, who := range []legion.Identity{annOfAcme, annOfZeta, bobOfAcme, {User: "ann"}, {}} {
			w.chat(p, "a", "hello", legion.For(who), gold)
		}
		for _, s := range []legion.Selector{
			{}, {NoTenant: true}, {Tenant: new("")}, {Tenant: new("acme"), User: new("")},
			{Tenant: new(""), User: new("bob")}, {Tenant: new("acme"), Labels: map[string]string{}},
			{Labels: map[string]string{"": ""}}, {Tenant: new("acme"), NoTenant: true}, {User: new("ann")},
		} {
			_, err := p.Erase(w.ctx, s)
			is(t, err, legion.ErrInvalid)
			var out bytes.Buffer
			is(t, p.Export(w.ctx, s, &out), legion.ErrInvalid)
			equal(t, "the export", out.String(), "")
		}
		count := func(s legion.Selector) int { return len(must(p.Erase(w.ctx, s)).Conversations) }
		equal(t, "a label with no value", count(legion.Selector{Labels: map[string]string{"plan": ""}}), 0)
		equal(t, "a user of one tenant", count(legion.Selector{User: new("bob")}), 1)
		equal(t, "a user of no tenant", count(legion.Selector{User: new("ann"), NoTenant: true}), 1)
		equal(t, "a label", count(legion.Selector{Labels: map[string]string{"plan": "gold"}}), 3)
	})
}

func TestAnErasureStopsWhatAnotherProcessIsRunning(t *testing.T) {
	inWorld(t, func(w *world) {
		pay := newProbe("pay", hangFirst)
		sent := newProbe("sent", nil)
		a := testAgent(callThenEcho("pay"), pay.Tool)
		a.DeliverTo = "mail"
		mail := delivery.Channel{Name: "mail", Send: func(ctx context.Context, _ delivery.Message) error {
			_, err := sent.Run(ctx, json.RawMessage("{}"))
			return err
		}}
		runner := w.startWith(legion.Config{Agents: []*agent.Agent{a}, Channels: []delivery.Channel{mail}})
		for range 3 {
			w.cast(runner, "pay", legion.For(annOfAcme))
		}
		began := time.Now()
		erased := must(w.startWith(legion.Config{OnDemand: true}).Erase(w.ctx, onlyAnn))
		equal(t, "whether it was prompt", time.Since(began) < time.Second, true)
		call := pay.seen()[0]
		equal(t, "the doubt", erased.InDoubt, []legion.ErasedCall{{AgentID: call.AgentID, Tool: "pay", Key: call.Key}})
		equal(t, "the unread messages", erased.UnreadMessages, 2)

		w.pass(time.Hour)
		equal(t, "what is left", w.storedIDs(), nil)
		equal(t, "the calls and the deliveries", []int{pay.count(), sent.count()}, []int{1, 0})
		lacks(t, w.log.String(), "went back", "the run is gone")
	})
}

func TestAnErasureStartsNoTurnThatIsQueued(t *testing.T) {
	inWorld(t, func(w *world) {
		work := newProbe("work", taking(time.Hour))
		runner := w.startWith(legion.Config{
			Agents:  []*agent.Agent{testAgent(callThenEcho("work"), work.Tool)},
			Tenants: legion.Tenants{RunningTurns: 1},
		})
		for range 5 {
			must(runner.NewAgent("test").Cast(w.ctx, "go", legion.For(annOfAcme)))
		}
		eraser := w.startWith(legion.Config{OnDemand: true})
		eraser.intercept(func(_ faultstore.Call, apply func() error) error {
			time.Sleep(10 * time.Millisecond)
			return apply()
		})
		equal(t, "the conversations", len(must(eraser.Erase(w.ctx, onlyAnn)).Conversations), 5)
		equal(t, "the calls", work.count(), 1)
	})
}

func TestAnErasureOutwaitsAFrozenOwnerAndNamesOneThatHoldsOn(t *testing.T) {
	inWorld(t, func(w *world) {
		runner := w.start(testAgent(callThenEcho("pay"), newProbe("pay", hangFirst).Tool))
		w.cast(runner, "pay", legion.For(annOfAcme))
		runner.intercept(func(call faultstore.Call, apply func() error) error {
			if call.Method == "Commit" {
				return faultstore.ErrInjected
			}
			return apply()
		})
		eraser := w.startWith(legion.Config{OnDemand: true})
		erased, err := eraser.Erase(w.ctx, onlyAnn)
		is(t, err, legion.ErrUnfinished)
		equal(t, "what is left", []string{erased.Left[0].AgentID}, w.storedIDs())

		runner.cut.Store(true)
		equal(t, "the doubts", len(must(eraser.Erase(w.ctx, onlyAnn)).InDoubt), 1)
		equal(t, "what is left", w.storedIDs(), nil)
	})
}

func TestARunStaysStoppedIfItsErasureIsCutShort(t *testing.T) {
	inWorld(t, func(w *world) {
		pay := newProbe("pay", hangFirst, agent.AtLeastOnce())
		runner := w.start(testAgent(callThenEcho("pay"), pay.Tool))
		w.cast(runner, "pay", legion.For(annOfAcme))
		ctx, cancel := context.WithTimeout(w.ctx, time.Millisecond)
		defer cancel()
		_, err := runner.Erase(ctx, onlyAnn)
		is(t, err, context.DeadlineExceeded)

		_, err = w.call(runner, "again", legion.For(annOfAcme))
		is(t, err, legion.ErrFailed)
		contains(t, err.Error(), "legion erase")
		w.pass(time.Hour)
		equal(t, "the calls", pay.count(), 1)
		must(runner.Erase(w.ctx, onlyAnn))
		equal(t, "what is left", w.storedIDs(), nil)
	})
}

func TestAnErasurePausesAScheduleOfAConfiguration(t *testing.T) {
	inWorld(t, func(w *world) {
		configured := []schedule.Schedule{hourlyFor(annOfAcme, "digest", "a")}
		w.startWith(legion.Config{Agents: []*agent.Agent{paidAgent()}, Schedules: configured})
		w.pass(90 * time.Minute)
		erased, err := w.startWith(legion.Config{OnDemand: true}).Erase(w.ctx, onlyAnn)
		is(t, err, legion.ErrUnfinished)
		equal(t, "the conversations", len(erased.Conversations), 1)
		equal(t, "the schedule that is left", erased.Left[0].Schedule, "digest")
		w.pass(2 * time.Hour)
		equal(t, "what is stored", w.storedIDs(), []string{"schedule/digest"})
	})
}

// slowCreation holds each Create back until it is let through.
type slowCreation struct {
	store.Store
	gate chan struct{}
}

func (s slowCreation) Create(ctx context.Context, c store.Create) error {
	<-s.gate
	return s.Store.Create(ctx, c)
}

func TestAForkThatIsBeingMadeFollowsItsOriginal(t *testing.T) {
	inWorld(t, func(w *world) {
		slow := slowCreation{Store: w.store, gate: make(chan struct{})}
		p := w.startWith(legion.Config{Store: slow, Agents: []*agent.Agent{paidAgent()}})
		forkAround := func(newID string, meanwhile func()) error {
			done := make(chan error)
			go func() {
				_, err := p.Fork(w.ctx, "a", 0, newID)
				done <- err
			}()
			synctest.Wait()
			meanwhile()
			slow.gate <- struct{}{}
			return <-done
		}
		w.chat(p, "a", "hello")
		must(0, forkAround("b", func() { must(p.Assign(w.ctx, "a", annOfAcme)) }))
		is(t, forkAround("c", func() { must(p.Erase(w.ctx, onlyAnn)) }), legion.ErrNotFound)
		equal(t, "what is left", w.storedIDs(), nil)
	})
}

func TestAnAssignmentTakesTheForksAlong(t *testing.T) {
	inWorld(t, func(w *world) {
		p := w.start(paidAgent())
		fork := func(from string, turn int64, id string) {
			w.pass(time.Second)
			must(p.Fork(w.ctx, from, turn, id))
		}
		// On this clock, the twin's journal is the same to the byte.
		w.chat(p, "a", "one")
		w.chat(p, "twin", "one")
		w.chat(p, "a", "two")
		fork("twin", 0, "of-twin")
		fork("a", 0, "between")
		fork("between", 1, "orphan")
		fork("a", 0, "sibling")
		fork("sibling", 0, "of-sibling")
		must(0, p.Delete(w.ctx, "between"))
		w.pass(time.Second)
		w.chat(p, "between", "another conversation")

		equal(t, "a fork and its own", must(p.Assign(w.ctx, "sibling", bobOfAcme)), []string{"sibling", "of-sibling"})
		_, err := p.Assign(w.ctx, "a", annOfAcme)
		is(t, err, legion.ErrIDTaken)
		contains(t, err.Error(), "sibling is a fork of a")
		must(p.Erase(w.ctx, legion.Selector{User: new("bob")}))

		twin := w.chat(p, "orphan", "mine", legion.For(annOfAcme))
		_, err = p.Assign(w.ctx, "a", annOfAcme)
		is(t, err, legion.ErrIDTaken)
		equal(t, "the user after a refusal", w.show(p, "a").User, "")
		must(0, p.Delete(w.ctx, twin))

		for range 2 {
			equal(t, "the family", must(p.Assign(w.ctx, "a", annOfAcme)), []string{"a", "orphan"})
		}
		_, err = p.Assign(w.ctx, "a", bobOfAcme)
		is(t, err, legion.ErrIDTaken)
		equal(t, "the id for its user", w.chat(p, "a", "three", legion.For(annOfAcme)), "a")
		must(p.Erase(w.ctx, onlyAnn))
		equal(t, "what is left", w.storedIDs(), []string{"between", "of-twin", "twin"})
	})
}

func TestAnExportHasAllOfAUserAndNoCaller(t *testing.T) {
	inWorld(t, func(w *world) {
		pay := newProbe("pay", nil, agent.NeedsApproval())
		helper := &agent.Agent{Name: "helper", Model: callThenEcho("pay"), Tools: []agent.Tool{pay.Tool}}
		a := testAgent(agenttest.Script(agenttest.Call("helper", `{"task":"a task"}`), agenttest.Echo()))
		a.Agents = []*agent.Agent{helper}
		a.DeliverTo = "mail"
		send := func(context.Context, delivery.Message) error { return nil }
		p := w.startWith(legion.Config{
			Agents:    []*agent.Agent{a},
			Channels:  []delivery.Channel{{Name: "mail", Send: send}},
			RateLimit: legion.RateLimit{Tokens: 1e9},
		})
		for _, message := range []string{"first", "second", "third"} {
			w.cast(p, message, legion.For(annOfAcme), legion.Caller("a token"))
		}
		w.cast(p, "of bob", legion.For(bobOfAcme))
		must(p.AddSchedule(w.ctx, hourlyFor(annOfAcme, "digest", "")))

		var out strings.Builder
		must(0, p.Export(w.ctx, onlyAnn, &out))
		var kinds []string
		for line := range strings.Lines(out.String()) {
			var decoded struct{ Kind string }
			must(0, json.Unmarshal([]byte(line), &decoded))
			kinds = append(kinds, decoded.Kind)
		}
		equal(t, "the kinds of line", slices.Compact(kinds), []string{
			"conversation", "unread_message", "entry", "sub_agent", "entry", "delivery", "schedule", "end",
		})
		contains(t, out.String(), "first", "second", "third", "a task")
		lacks(t, out.String(), "bob", "caller")
	})
}

func TestTicksAreSentForTheIdentityOfTheirSchedule(t *testing.T) {
	inWorld(t, func(w *world) {
		p := w.start(paidAgent())
		gold := map[string]string{"plan": "gold"}
		w.chat(p, "old", "hello")
		stored := w.chat(p, "chat", "hello", legion.For(annOfAcme))
		must(p.Assign(w.ctx, "old", annOfAcme))
		for _, s := range []schedule.Schedule{
			hourlyFor(annOfAcme, "fresh", ""), hourlyFor(annOfAcme, "own", "chat"), hourlyTo("stored", stored),
			hourlyFor(annOfAcme, "assigned", "old"), hourlyTo("from-before", "old"),
		} {
			s.Labels = gold
			must(p.AddSchedule(w.ctx, s))
		}
		w.pass(90 * time.Minute)
		var turns []int64
		for _, s := range must(p.List(w.ctx, legion.Filter{Tenant: "acme", User: "ann"})).Items {
			turns = append(turns, s.Turn)
		}
		equal(t, "the turns", turns, []int64{1, 3, 3})
		fresh := must(p.Schedule(w.ctx, "fresh")).Last.AgentID
		equal(t, "the labels", w.show(p, fresh).Labels, gold)

		_, err := p.AddSchedule(w.ctx, hourlyFor(bobOfAcme, "trespass", stored))
		is(t, err, legion.ErrInvalid)
	})
}

func TestATickIsPutOffWhenItsTenantHasSpentItsBudget(t *testing.T) {
	inWorld(t, func(w *world) {
		a := paidAgent()
		p := w.startWith(legion.Config{
			Agents:    []*agent.Agent{a},
			Tenants:   legion.Tenants{Spend: legion.Spend{USD: 0.5}},
			Schedules: []schedule.Schedule{hourlyFor(annOfAcme, "digest", "a")},
		})
		w.pass(210 * time.Minute)
		s := must(p.Schedule(w.ctx, "digest"))
		equal(t, "the ticks", s.Counts, schedule.Counts{Fired: 2, Skipped: 1})
		equal(t, "the second turn", w.show(p, s.Last.AgentID).Unowned, legion.UnownedDeferred)
	})
}

func TestADryRunOfPruneCountsWhatPruneDeletes(t *testing.T) {
	inWorld(t, func(w *world) {
		unsent := &agent.Agent{Name: "unsent", Model: agenttest.Script(agenttest.Echo()), DeliverTo: "mail"}
		broken := func(context.Context, delivery.Message) error { return faultstore.ErrInjected }
		p := w.startWith(legion.Config{
			Agents:   []*agent.Agent{paidAgent(), unsent},
			Channels: []delivery.Channel{{Name: "mail", Send: broken}},
		})
		w.chat(p, "old", "hello")
		must(p.Execute(w.ctx, "unsent", "hello"))
		w.pass(time.Hour)
		w.chat(p, "new", "hello")
		equal(t, "the dry run", must(p.Prune(w.ctx, time.Minute, legion.DryRun())), 1)
		equal(t, "the real one", must(p.Prune(w.ctx, time.Minute)), 1)
	})
}
