package simulation

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/legion-go/legion/agent"
)

// addHooks gives an agent a Prepare and every hook. They allow and pass all, so the promises must hold as without them.
func (p *process) addHooks(a *agent.Agent) {
	a.Prepare = func(_ context.Context, turn agent.Turn) (agent.Setup, error) {
		return agent.Setup{}, p.consult("prepare", turn)
	}
	a.Hooks = agent.Hooks{
		Message: passing[agent.Message](p, "message"),
		Call:    passing[agent.Invocation](p, "call"),
		Result:  passing[agent.Result](p, "result"),
		Reply:   passing[agent.Reply](p, "reply"),
	}
}

func passing[Subject any](p *process, hook string) func(context.Context, agent.Turn, Subject) (agent.Ruling, error) {
	return func(_ context.Context, turn agent.Turn, _ Subject) (agent.Ruling, error) {
		return agent.Pass(), p.consult(hook, turn)
	}
}

// consult takes a while, and has a fault point. The second time that an agent's hook is asked in a world, it fails.
func (p *process) consult(hook string, turn agent.Turn) error {
	label := fmt.Sprint("the hook ", hook, " of ", turn.Agent)
	time.Sleep(p.world.scenario.lasts(label))
	if !p.point("after " + label) {
		return errDead
	}
	if p.world.record.countAttempt(label) == 2 {
		return errors.New("the hook is down")
	}
	return nil
}

func TestThePromisesHoldUnderHooks(t *testing.T) {
	eachSeed(t, 1, func(t *testing.T, s *scenario) {
		s.hasHooks = true
		playSingleFaults(t, s, everyOfFlows())
	})
	eachSeed(t, 4, func(t *testing.T, s *scenario) {
		s.hasHooks = true
		playSeveralFaults(t, s, everyOfAgents())
	})
}
