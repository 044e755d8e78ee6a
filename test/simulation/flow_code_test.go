package simulation

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/schedule"
	"github.com/legion-go/legion/workflow"
)

// The workflow of the simulation makes the calls that the scenario has for its label. It keeps a list of what it has
// learnt, and each of its steps shows that list to the record. So the checker knows what every replay was given.

// fact is one thing that a workflow has learnt: how a call ended, and what its clock then read.
type fact struct {
	label, value, failure string
	now                   time.Time
}

// The steps that a workflow has besides those of the scenario. Their label is that of the round.
const (
	// kindClose is the last step of a round that succeeds or starts afresh.
	kindClose = "close"
	// kindUndone is the last compensation of any other.
	kindUndone = "undone"
	// kindStray is the step that a bad release adds.
	kindStray = "stray"
)

// timeIsUp is the value of a wait for a signal that has timed out, and of a sleep.
const timeIsUp = "time is up"

type flowInput struct {
	Label string `json:"label"`
}

// definitions is all that one process defines.
type definitions struct {
	agents    []*agent.Agent
	workflows []workflow.Definition
	schedules []schedule.Schedule

	flow  *workflow.Workflow[flowInput, string]
	tools map[string]agent.Tool
}

// addFlows adds the workflow, and gives the agents the tools and signals that go with it.
func (p *process) addFlows(d *definitions) {
	d.flow = workflow.New(flow, func(w *workflow.Context, in flowInput) (string, error) {
		defer p.world.record.enterCode(rootOf(in.Label))()
		r := &round{process: p, definitions: d, w: w, label: in.Label}
		return r.run()
	}, workflow.DeliverTo("out"))
	d.workflows = append(d.workflows, d.flow)

	tools := append(slices.Clone(d.agents[0].Tools),
		p.tool(job, agent.AtMostOnce(), agent.Later()), p.tool(keyedJob, agent.AtLeastOnce(), agent.Later()),
		d.flow.Tool("Runs a workflow."))
	d.tools = map[string]agent.Tool{}
	for _, t := range tools {
		d.tools[t.Name] = t
	}
	for _, a := range d.agents {
		a.Tools = tools
		a.Signals = p.world.scenario.signalNames()
	}
}

// round is one execution of the workflow's function.
type round struct {
	*process
	*definitions
	w     *workflow.Context
	label string
	facts []fact
}

// started is a call that has been made.
type started struct {
	label  string
	future workflow.Awaitable
	get    func() (string, error)
}

func (r *round) run() (string, error) {
	s := r.world.scenario
	r.w.OnFailure(kindUndone, func(ctx context.Context) error {
		return r.effect(ctx, r.effectOf(ctx, kindUndone, r.label, r.facts))
	}, agent.ReadOnly(), agent.Timeout(effectTimeout))
	r.learn(r.label, r.w.NewID(), nil)
	if err := r.misbehave(); err != nil {
		return "", err
	}
	for _, group := range s.steps[r.label] {
		if err := r.runGroup(group); err != nil {
			return "", err
		}
	}
	if s.endings[r.label] == fails {
		return "", errors.New("it was meant to fail")
	}
	if err := r.mark(kindClose); err != nil {
		return "", err
	}
	if s.endings[r.label] == startsAfresh {
		return "", workflow.Afresh(flowInput{Label: nextRound(r.label)})
	}
	return resultOf(firstRound(r.label)), nil
}

// defect returns what is wrong with this round's code in this process, or "".
func (r *round) defect() defect {
	if bad := r.world.scenario.bad; r.isBad && r.label == bad.round {
		return bad.defect
	}
	return ""
}

func (r *round) misbehave() error {
	switch r.defect() {
	case addsStep:
		return r.mark(kindStray)
	case returnsEarly:
		return errors.New("the bad release gives up")
	case codePanics:
		panic("the bad release")
	default:
		return nil
	}
}

// mark runs a step that only shows the record what the round knows.
func (r *round) mark(kind string) error {
	err := workflow.Do(r.w, kind, r.marker(kind), agent.AtLeastOnce(), agent.Timeout(effectTimeout))
	r.learn(r.label+" "+kind, "", err)
	return err
}

func (r *round) marker(kind string) func(context.Context) error {
	facts := slices.Clone(r.facts)
	return func(ctx context.Context) error { return r.effect(ctx, r.effectOf(ctx, kind, r.label, facts)) }
}

func (r *round) effectOf(ctx context.Context, kind, label string, facts []fact) effect {
	key := agent.CallFrom(ctx).Key
	return effect{kind: kind, label: label, key: key, root: rootOf(label), round: r.label, facts: facts}
}

func (r *round) learn(label, value string, err error) {
	learnt := fact{label: label, value: value, now: r.w.Now()}
	if err != nil {
		learnt.failure = err.Error()
	}
	r.facts = append(r.facts, learnt)
}

// runGroup waits for all the calls of a group, or in a race for the first. The losers are left to the runtime.
func (r *round) runGroup(group []call) error {
	var calls []started
	var futures []workflow.Awaitable
	for _, c := range group {
		made := r.start(c)
		calls = append(calls, made)
		futures = append(futures, made.future)
	}
	if r.world.scenario.races[group[0].label] {
		calls = []started{calls[workflow.First(futures...)]}
	} else {
		r.awaitAll(futures)
	}
	var errs []error
	for _, c := range calls {
		value, err := c.get()
		r.learn(c.label, value, err)
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

// awaitAll waits with All if the futures are of one type. The caller gets their results again.
func (r *round) awaitAll(futures []workflow.Awaitable) {
	var ofStrings []*workflow.Future[string]
	for _, f := range futures {
		if typed, isOfString := f.(*workflow.Future[string]); isOfString {
			ofStrings = append(ofStrings, typed)
		}
	}
	if len(ofStrings) == len(futures) {
		_, _ = workflow.All(ofStrings...)
	}
}

func (r *round) start(c call) started {
	s := r.world.scenario
	input := flowInput{Label: c.label}
	var f *workflow.Future[string]
	switch c.tool {
	case nap:
		return withValue(c, workflow.StartSleep(r.w, s.waits(c.label)), timeIsUp)
	case consent:
		return withValue(c, workflow.StartApproval(r.w, consent, input, workflow.NoTimeout), resultOf(c.label))
	case waitSome:
		return orTimeIsUp(c, workflow.StartReceive[string](r.w, firstRound(r.label), s.waits(c.label)))
	case waitFor:
		f = workflow.StartReceive[string](r.w, firstRound(r.label), workflow.NoTimeout)
	case helper:
		f = workflow.StartAsk[string](r.w, r.definitions.agents[0], c.label)
	case flow:
		f = workflow.StartChild(r.w, r.flow, input)
	case gated, job, keyedJob:
		f = workflow.StartCall[string](r.w, r.tools[c.tool], input)
	default:
		name := c.label
		if r.defect() == renamesSteps {
			name += " renamed"
		}
		f = workflow.StartStep(r.w, name, r.step(c), r.optionsOf(c.tool)...)
	}
	if tool := s.tools[undoOf(c.label)]; tool != "" {
		undo := r.step(call{tool: tool, label: undoOf(c.label)})
		f.OnFailure(undoOf(c.label), func(ctx context.Context, _ string) error {
			_, err := undo(ctx)
			return err
		}, r.optionsOf(tool)...)
	}
	return started{label: c.label, future: f, get: f.Get}
}

func withValue(c call, f *workflow.Future[workflow.Nothing], value string) started {
	return started{label: c.label, future: f, get: func() (string, error) {
		if _, err := f.Get(); err != nil {
			return "", err
		}
		return value, nil
	}}
}

func orTimeIsUp(c call, f *workflow.Future[string]) started {
	return started{label: c.label, future: f, get: func() (string, error) {
		value, err := f.Get()
		if errors.Is(err, workflow.ErrTimeout) {
			return timeIsUp, nil
		}
		return value, err
	}}
}

func (r *round) step(c call) func(context.Context) (string, error) {
	facts := slices.Clone(r.facts)
	return func(ctx context.Context) (string, error) {
		return resultOf(c.label), r.attempt(ctx, r.effectOf(ctx, c.tool, c.label, facts))
	}
}

// optionsOf gives a step the settings of the agents' tool of a name.
func (r *round) optionsOf(name string) []agent.ToolOption {
	like := r.tools[name]
	return []agent.ToolOption{func(t *agent.Tool) {
		t.Guarantee = like.Guarantee
		t.Reconcile = like.Reconcile
		t.Timeout = like.Timeout
	}}
}
