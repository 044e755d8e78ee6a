package runtime_test

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/agent"
	at "github.com/legion-go/legion/agent/agenttest"
	"github.com/legion-go/legion/store"
	"github.com/legion-go/legion/test/support/faultstore"
)

// breakCalls has some methods of a process's store fail, until the flag that it returns is cleared.
func breakCalls(p *process, methods ...string) *atomic.Bool {
	var fails atomic.Bool
	fails.Store(true)
	p.intercept(func(call faultstore.Call, apply func() error) error {
		if fails.Load() && slices.Contains(methods, call.Method) {
			return faultstore.ErrInjected
		}
		return apply()
	})
	return &fails
}

// faultCount returns how many faults of a kind a process shows.
func faultCount(p *process, kind string) int64 {
	faults := p.Faults()
	if i := slices.IndexFunc(faults, func(f legion.Fault) bool { return f.Kind == kind }); i >= 0 {
		return faults[i].Count
	}
	return 0
}

// troubledStore keeps the function that a store is to tell of its own failures.
type troubledStore struct {
	store.Store
	onFault func(what string, cause error)
}

func (s *troubledStore) Open(ctx context.Context, options store.OpenOptions) error {
	s.onFault = options.OnFault
	return s.Store.Open(ctx, options)
}

func TestWhatAStoreRetriesByItselfIsAFault(t *testing.T) {
	inWorld(t, func(w *world) {
		troubled := &troubledStore{Store: w.store}
		p := w.startWith(legion.Config{Store: troubled})
		for range 3 {
			troubled.onFault("cannot listen", errors.New("refused"))
		}
		equal(w, "counted", faultCount(p, "store_troubled"), 3)
		equal(w, "logged", w.log.Lines("WARN", `what="cannot listen" error=refused`), 1)
	})
}

func TestEachLoopThatCallsTheStoreReportsItsFailuresAtABoundedRate(t *testing.T) {
	for method, call := range map[string]string{
		"List":            "find due runs",
		"ClaimDeliveries": "claim deliveries",
		"UpdateDelivery":  "record a delivery",
		"Reap":            "look for dead processes",
		"Definitions":     "look for stalled work",
		"Commit":          "call=commit",
	} {
		t.Run(method, func(t *testing.T) {
			inWorld(t, func(w *world) {
				p := w.startWith(newMailbox(nil).config(testAgent(at.Echo())))
				fails := breakCalls(p, method)
				w.cast(p, "hi")
				w.pass(170 * time.Second)
				equal(w, "lines in three minutes", w.log.Lines("WARN", call, "injected fault"), 3)
				equal(w, "counted more often", faultCount(p, "store_failed") > 3, true)
				fails.Store(false)
				w.pass(16 * time.Minute)
				equal(w, "faults shown a while later", p.Faults(), []legion.Fault{})
			})
		})
	}
}

func TestARuntimeIsNotReadyWhileItsStoreTakesNoWrites(t *testing.T) {
	for name, methods := range map[string][]string{
		"read-only":   {"Renew", "Post", "Claim", "Commit"},
		"a full disk": {"Commit"},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(w *world) {
				p := w.start(testAgent(callThenEcho("slow"), newProbe("slow", taking(time.Second)).Tool))
				w.cast(p, "go")
				is(w, p.Ready(w.ctx), nil)
				fails := breakCalls(p, methods...)
				for range 30 {
					w.pass(time.Second)
					is(w, p.Ready(w.ctx), legion.ErrUnavailable)
				}
				equal(w, "lines about the run", w.log.Lines("WARN", "waits for the store", "agent_id=a"), 1)
				fails.Store(false)
				w.pass(time.Second)
				is(w, p.Ready(w.ctx), nil)
				equal(w, "reply", w.wait(p).Text, "ok")
			})
		})
	}
}

func TestAWriteThatFailedKeepsAnIdleRuntimeUnreadyOnlyForAWhile(t *testing.T) {
	inWorld(t, func(w *world) {
		p := w.start(testAgent(at.Echo()))
		breakCalls(p, "Post")
		_, err := w.call(p, "hi")
		is(w, err, legion.ErrUnavailable)
		is(w, p.Ready(w.ctx), legion.ErrUnavailable)
		w.pass(5 * time.Second)
		is(w, p.Ready(w.ctx), nil)
	})
}

func TestManyChecksOfReadinessShareOneWrite(t *testing.T) {
	inWorld(t, func(w *world) {
		p := w.start()
		var renewals atomic.Int64
		p.intercept(func(call faultstore.Call, apply func() error) error {
			if call.Method == "Renew" {
				renewals.Add(1)
			}
			return apply()
		})
		for range 1000 {
			w.pass(10 * time.Millisecond)
			is(w, p.Ready(w.ctx), nil)
		}
		equal(w, "renewals in ten seconds", renewals.Load(), 10)
	})
}

// hangingLoads is a store in which a load of the journal of one agent never ends.
type hangingLoads struct {
	store.Store
	id string
	// gate holds every load back until it is closed, so that they share batches.
	gate chan struct{}
}

func (s hangingLoads) Load(ctx context.Context, loads []store.Load) ([]store.Loaded, error) {
	<-s.gate
	if slices.ContainsFunc(loads, func(l store.Load) bool { return l.ID == s.id && l.Journals }) {
		<-ctx.Done()
		return nil, ctx.Err()
	}
	return s.Store.Load(ctx, loads)
}

func TestALoadThatHangsHoldsUpNoOther(t *testing.T) {
	inWorld(t, func(w *world) {
		ids := []string{"before", "hangs", "beside", "also", "after"}
		first := w.start(testAgent(at.Echo()))
		for _, id := range ids {
			must(first.Agent("test", id).Call(w.ctx, "one"))
		}
		is(w, first.Close(), nil)

		hanging := hangingLoads{Store: w.store, id: "hangs", gate: make(chan struct{})}
		p := w.startWith(legion.Config{Store: hanging, Agents: []*agent.Agent{testAgent(at.Echo())}})
		for _, id := range ids {
			if id == "after" {
				close(hanging.gate)
				synctest.Wait()
			}
			must(p.Agent("test", id).Cast(w.ctx, "two"))
			synctest.Wait()
		}
		w.pass(3 * time.Second)
		running := must(p.List(w.ctx, legion.Filter{Status: legion.Running})).Items
		equal(w, "runs that still wait", len(running), 1)
		w.pass(time.Minute)
		equal(w, "logged", w.log.Lines("WARN", "waits for the store", "agent_id=hangs") > 0, true)
	})
}

func TestACommitThatHangsHoldsUpNoLaterOne(t *testing.T) {
	inWorld(t, func(w *world) {
		p := w.start(testAgent(at.Echo()))
		var hung atomic.Bool
		p.intercept(func(call faultstore.Call, apply func() error) error {
			if call.Method == "Commit" && !hung.Swap(true) {
				<-call.Context.Done()
			}
			return apply()
		})
		w.cast(p, "its connection is dead")
		began := time.Now()
		must(p.Agent("test", "b").Call(w.ctx, "hi"))
		equal(w, "the wait", time.Since(began), time.Second)
		equal(w, "the first reply", w.wait(p).Text, "its connection is dead")
	})
}

func TestAToolThatIgnoresItsContextIsReported(t *testing.T) {
	for name, timeout := range map[string]time.Duration{"at its timeout": time.Second, "after a cancel": time.Hour} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(w *world) {
				release := make(chan struct{})
				defer close(release)
				deaf := newProbe("deaf", func(context.Context, int) (string, error) {
					<-release
					return "", errors.New("at last")
				}, agent.ReadOnly(), agent.Timeout(timeout))
				polite := newProbe("polite", hangFirst, agent.ReadOnly(), agent.Timeout(timeout))
				model := at.Script(at.Together(at.Call("deaf", "{}"), at.Call("polite", "{}")), at.Echo())
				p := w.start(testAgent(model, deaf.Tool, polite.Tool))
				w.cast(p, "go")
				if timeout == time.Hour {
					is(w, p.Cancel(w.ctx, "a"), nil)
				}
				w.pass(time.Minute)
				equal(w, "logged", w.log.Lines("WARN", "context has ended", "agent_id=a", "the tool deaf"), 1)
				equal(w, "counted", faultCount(p, "context_ignored"), 1)
			})
		})
	}
}

func TestCloseDoesNotWaitForeverForOnEvent(t *testing.T) {
	inWorld(t, func(w *world) {
		release := make(chan struct{})
		defer close(release)
		p := w.startWith(legion.Config{
			Agents:  []*agent.Agent{testAgent(at.Echo())},
			OnEvent: func(legion.Event) { <-release },
		})
		w.cast(p, "hi")
		contains(w, p.Close().Error(), "OnEvent")
	})
}

func TestWorkThatNoLiveProcessDefinesShowsAsStalled(t *testing.T) {
	inWorld(t, func(w *world) {
		box := newMailbox(firstAnswer(errors.New("connection reset")))
		config := box.config(testAgent(callThenEcho("pay"), newProbe("pay", nil, agent.NeedsApproval()).Tool))
		first := w.startWith(config)
		request := must(w.call(first, "go")).Pending[0]
		w.pass(5 * time.Second)
		is(w, first.Close(), nil)

		other := w.start()
		equal(w, "a run that only waits for a person", must(other.Lookup(w.ctx, "a")).Stalled, "")
		is(w, other.Approve(w.ctx, "a", request.ID), nil)
		is(w, other.RetryDelivery(w.ctx, w.latestDelivery(other).ID), nil)
		w.pass(50 * time.Second)
		runs := must(other.List(w.ctx, legion.Filter{Stalled: true})).Items
		contains(w, runs[0].Stalled, "no live process defines the agent test", "what was sent to it waits")
		deliveries := must(other.Deliveries(w.ctx, legion.DeliveryFilter{Stalled: true})).Items
		contains(w, deliveries[0].Stalled, "no live process has the channel ops")
		equal(w, "lines about the run", w.log.Lines("WARN", "no live process", "agent_id=a", "agent=test"), 1)
		equal(w, "lines about the delivery", w.log.Lines("WARN", "no live process", "channel=ops"), 1)

		w.startWith(config)
		equal(w, "reply", w.wait(other).Text, "ok")
		equal(w, "stalled deliveries",
			len(must(other.Deliveries(w.ctx, legion.DeliveryFilter{Stalled: true})).Items), 0)
	})
}
