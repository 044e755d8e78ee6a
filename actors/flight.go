package actors

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/asynkron/protoactor-go/actor"
	"github.com/google/uuid"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/internal/journal"
	"github.com/legion-go/legion/internal/outcome"
	"github.com/legion-go/legion/internal/panics"
	"github.com/legion-go/legion/internal/step"
	"github.com/legion-go/legion/internal/text"
	"github.com/legion-go/legion/store"
)

// flight is an effect, from its plan until its result is committed. The result
// is kept here, and the flight itself is the message that says so, so a
// restart of the actor loses nothing.
type flight struct {
	host   *Host
	actor  *actor.PID
	rootID string
	root   uuid.UUID
	effect step.Effect
	// ctx ends when the runtime cuts the effect short.
	ctx    context.Context
	cancel context.CancelFunc
	// launched and place belong to the actor. It sets endSpan, if the effect is traced, before the launch.
	launched bool
	place    step.Place
	endSpan  func(step.Result)

	mu      sync.Mutex
	result  *step.Result
	dropped bool
}

// earlyHold is how long a write may wait for a script to make its next call, so that both share one commit.
const earlyHold = 2 * time.Millisecond

func (a *runActor) newFlight(effect step.Effect) *flight {
	f := &flight{host: a.host, actor: a.self, rootID: a.id, root: a.head.UID, effect: effect}
	f.ctx, f.cancel = context.WithCancel(context.Background())
	a.flights[effect.EffectKey()] = f
	if e, ok := effect.(*step.RunScript); ok && e.Open != nil {
		a.scripts[e.Key] = e.Sandbox.Open(*e.Open)
	}
	return f
}

func (a *runActor) flightsFor(plan step.Plan) (flights []*flight) {
	for _, effect := range plan.Effects {
		f := a.newFlight(effect)
		f.place, flights = a.state.Place(effect.EffectKey()), append(flights, f)
	}
	return flights
}

func (a *runActor) launch(f *flight) {
	key := f.effect.EffectKey()
	if a.flights[key] == f {
		t := a.host.Telemetry
		f.launched = true
		f.ctx, f.endSpan = t.Effect(f.ctx, t.Enter(&a.spans, f.place), f.effect)
		script := a.scripts[key]
		Go(func() { f.fly(script) })
	}
}

// land gives a flight's result to the run. Without a state, the load does that.
func (a *runActor) land(f *flight) {
	key := f.effect.EffectKey()
	if a.flights[key] != f || a.state == nil {
		return
	}
	delete(a.flights, key)
	a.recorded = append(a.recorded, f)
	a.state.Tick(a.host.Now())
	a.state.Finish(*f.outcome())
	a.takeStops()
	if f == a.early {
		a.early = nil
	}
	for _, effect := range a.state.Early() {
		if a.early = a.newFlight(effect); len(a.recorded) == 1 {
			a.earlyUntil = time.Now().Add(earlyHold)
		}
		a.launch(a.early)
	}
}

// reattach connects a state that was loaded after a restart to the effects of the one before.
func (a *runActor) reattach() {
	for _, f := range a.recorded {
		a.flights[f.effect.EffectKey()] = f
	}
	a.recorded = nil
	for key, f := range a.flights {
		switch {
		case !f.launched && !slices.Contains(a.unstarted, f), !a.state.Attach(f.effect):
			a.stop(key)
		case f.outcome() != nil:
			a.host.tree.Send(a.self, f)
		}
	}
}

func (a *runActor) takeStops() {
	for _, key := range a.state.Stops() {
		a.stop(key)
	}
}

// stop gives up the effect and the script of a key.
func (a *runActor) stop(key step.Key) {
	if f := a.flights[key]; f != nil {
		delete(a.flights, key)
		f.drop()
		if !f.launched {
			f.report(step.Result{Err: agent.NotDone(errors.New("not run: it was stopped before it began"))})
		}
	}
	if script := a.scripts[key]; script != nil {
		delete(a.scripts, key)
		script.Close()
	}
}

// wouldBeInDoubt reports that cutting the effect short would leave its call to a reconciler or a person.
func (f *flight) wouldBeInDoubt() bool {
	e, isTool := f.effect.(*step.RunTool)
	return isTool && e.Tool.Guarantee != agent.GuaranteeReadOnly && e.Tool.Guarantee != agent.GuaranteeAtLeastOnce
}

func (f *flight) outcome() *step.Result {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.result
}

// report takes an outcome. Only the first reaches the run, and only if that still wants it.
func (f *flight) report(result step.Result) {
	result.Effect = f.effect
	cutShort := f.ctx.Err() != nil && outcome.Of(result.Err) != outcome.Done
	result.Interrupted = result.Interrupted || cutShort
	if f.endSpan != nil {
		f.endSpan(result)
	}
	f.mu.Lock()
	late := f.dropped || f.result != nil
	if !late {
		f.result = &result
	}
	f.mu.Unlock()
	if late {
		f.postLate(result)
	} else {
		f.host.tree.Send(f.actor, f)
	}
}

// drop cancels the effect. The run will not commit its result.
func (f *flight) drop() {
	f.mu.Lock()
	result := f.result
	f.dropped = true
	f.mu.Unlock()
	f.cancel()
	if result != nil {
		f.postLate(*result)
	}
}

// postLate sends the definite outcome of an attempt, which its run did not take,
// to the inbox. There it settles the call, if that is in doubt or is being retried.
func (f *flight) postLate(result step.Result) {
	e, isTool := f.effect.(*step.RunTool)
	kind := outcome.Of(result.Err)
	if !isTool || e.Deadline.IsZero() || (kind != outcome.Done && !kind.DidNothing()) {
		return
	}
	h := f.host
	late := journal.LateResult{AgentID: e.Call.AgentID, Call: e.Key.Call, Deadline: e.Deadline,
		CutShort: result.Interrupted, Repeatable: e.Tool.Guarantee == agent.GuaranteeAtLeastOnce}
	err := result.Err
	if err == nil {
		late.Output, err = h.Limits.Clean(result.Output)
	}
	if err != nil {
		late.Error, late.Outcome = cmp.Or(err.Error(), agent.ErrNotDone.Error()), kind
	}
	post := store.Post{UID: f.root, ID: f.rootID, Lane: store.Signal, Key: uuid.New(), Body: text.Marshal(journal.Signal{Late: &late})}
	go func() {
		if err := panics.Try(func() error { return h.postOwn(h.alive, post) }); err != nil {
			h.Log.Warn("a late result was not stored; its call stays in doubt", "agent_id", late.AgentID, "key", e.Call.Key, "error", err)
		}
	}()
}
