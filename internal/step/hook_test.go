package step

import (
	"context"
	"encoding/json"
	"errors"
	"strings"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/event"
)

// hookStub gives the answers of Prepare and of hooks. A test passes it in the context of [AskHook.Ask].
type hookStub struct {
	setup  func() (agent.Setup, error)
	ruling func(event.Hook) (agent.Ruling, error)
}

type hookStubKey struct{}

var errHookIsDown = errors.New("it is down")

// answer carries out an effect as its actor would.
func (s hookStub) answer(e *AskHook) (HookAnswer, error) {
	return e.Ask(context.WithValue(context.Background(), hookStubKey{}, s))
}

func stubHook[Subject any](hook event.Hook) func(context.Context, agent.Turn, Subject) (agent.Ruling, error) {
	return func(ctx context.Context, _ agent.Turn, _ Subject) (agent.Ruling, error) {
		return ctx.Value(hookStubKey{}).(hookStub).ruling(hook)
	}
}

func addStubHook(a *agent.Agent, hook event.Hook) {
	switch hook {
	case event.HookPrepare:
		a.Prepare = func(ctx context.Context, _ agent.Turn) (agent.Setup, error) {
			return ctx.Value(hookStubKey{}).(hookStub).setup()
		}
	case event.HookMessage:
		a.Hooks.Message = stubHook[agent.Message](hook)
	case event.HookCall:
		a.Hooks.Call = stubHook[agent.Invocation](hook)
	case event.HookResult:
		a.Hooks.Result = stubHook[agent.Result](hook)
	case event.HookReply:
		a.Hooks.Reply = stubHook[agent.Reply](hook)
	}
}

// hookStubOf reads a transcript's answer, as in `allows look pay` or `changes "text"`.
func (p *player) hookStubOf(verb, value string) hookStub {
	rulings := map[string]agent.Ruling{
		"passes":  agent.Pass(),
		"changes": {Action: agent.ActionChange, Value: json.RawMessage(value)},
		"refuses": agent.Refuse(value),
		"asks":    {Action: agent.ActionAsk, Approver: agent.Approver(value)},
	}
	setups := map[string]agent.Setup{
		"allows":       {Tools: append([]string{}, strings.Fields(value)...)},
		"allows-all":   {},
		"brings-model": {Model: stubModel(value)},
	}
	return hookStub{
		setup:  func() (agent.Setup, error) { return answerFor(p, setups, verb) },
		ruling: func(event.Hook) (agent.Ruling, error) { return answerFor(p, rulings, verb) },
	}
}

func answerFor[Answer any](p *player, answers map[string]Answer, verb string) (Answer, error) {
	answer, isKnown := answers[verb]
	if verb == "fails" {
		return answer, errHookIsDown
	}
	if !isKnown {
		p.fail("this hook cannot %s", verb)
	}
	return answer, nil
}

// addRandomHooks gives each agent some hooks.
func (r *randomRun) addRandomHooks(agents []*agent.Agent) {
	hooks := []event.Hook{event.HookPrepare, event.HookMessage, event.HookCall, event.HookResult, event.HookReply}
	for _, a := range agents {
		for _, hook := range hooks {
			if !r.oneIn(3) {
				addStubHook(a, hook)
			}
		}
	}
}

func (r *randomRun) randomSetup() (setup agent.Setup, err error) {
	if r.oneIn(4) {
		return setup, errHookIsDown
	}
	setup.Instructions = pick(r.rand, "", "Be brief.")
	if r.oneIn(3) {
		setup.Model = stubModel("own")
	}
	if r.oneIn(2) {
		setup.Tools = []string{}
		for _, name := range r.run.root.def.find(r.agent.Name).names {
			if !r.oneIn(4) {
				setup.Tools = append(setup.Tools, name)
			}
		}
	}
	return setup, nil
}

func (r *randomRun) randomRuling(hook event.Hook) (agent.Ruling, error) {
	switch roll := r.rand.IntN(12); {
	case roll < 3:
		return agent.Ruling{}, errHookIsDown
	case roll == 3:
		return agent.Refuse("no"), nil
	case roll == 4 && hook == event.HookCall:
		return agent.Change(map[string]string{"n": "2"}), nil
	case roll == 4:
		return agent.Change("7"), nil
	case roll == 5 && hook == event.HookCall:
		return agent.Ask("sure?"), nil
	default:
		return agent.Pass(), nil
	}
}
