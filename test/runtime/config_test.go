package runtime_test

import (
	"context"
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/agent"
	at "github.com/legion-go/legion/agent/agenttest"
	"github.com/legion-go/legion/delivery"
	"github.com/legion-go/legion/recovery"
	"github.com/legion-go/legion/store/memory"
)

func TestStartReportsEveryMistakeAtOnce(t *testing.T) {
	nothing := func(context.Context, struct{}) (string, error) { return "", nil }
	unknown := func(context.Context, string) (agent.Verdict, error) { return agent.Verdict{}, nil }
	type order struct {
		ID    string `json:"id"`
		Lines []struct {
			Price int `json:"price"`
		} `json:"lines"`
	}
	misspelt := agent.Func("misspelt", "", nothing)
	misspelt.Parameters = json.RawMessage(`{"type":"object","properties":{"n":{"type":"int"}}}`)
	misspelt.Guarantee = "exactly_once"
	_, err := legion.Start(t.Context(), legion.Config{
		Lease:    time.Millisecond,
		Recovery: &recovery.Config{MaxAttempts: -1},
		Channels: []delivery.Channel{{Name: "ops"}},
		Agents: []*agent.Agent{nil, {Name: "has space"}, {Name: "a", Model: at.Echo()}, {
			Name:          "a",
			Model:         at.Echo(),
			MaxIterations: -2,
			ModelTimeout:  60,
			DeliverTo:     "opps",
			Code:          &agent.Code{BindingScope: "forever"},
			OutputSchema:  json.RawMessage(`{`),
			Tools: []agent.Tool{
				agent.Func("twice", "", nothing), agent.Func("twice", "", nothing), misspelt,
				agent.Func("scalar", "", func(context.Context, int) (int, error) { return 0, nil }),
				agent.Func("channel", "", func(context.Context, struct{ C chan int }) (int, error) { return 0, nil }),
				agent.Func("hidden", "", func(context.Context, struct{ order string }) (int, error) { return 0, nil }),
				agent.Func("hasty", "", nothing, agent.Timeout(30)),
				agent.Func("unguarded", "", func(context.Context, order) (int, error) { return 0, nil },
					agent.NeedsApprovalIf(func(in struct{ Lines []struct{ Amount int } }) bool {
						return in.Lines[0].Amount > 100
					})),
				agent.Func("guarded", "", func(context.Context, order) (int, error) { return 0, nil },
					agent.NeedsApprovalIf(func(in struct{ Lines []struct{ Price int } }) bool {
						return in.Lines[0].Price > 100
					})),
				agent.Func("eager", "", nothing, agent.Retry(agent.RetryPolicy{Attempts: -1, Backoff: 5})),
				agent.Func("unasked", "", nothing, agent.ReadOnly(), agent.Reconcile(unknown)),
			},
		}},
	})
	is(t, err, legion.ErrInvalid)
	for _, want := range []string{
		"a store is nil",
		"at least 1s",
		"Recovery.MaxAttempts is -1",
		`channel "ops": it has no Send`,
		"agent 1 of 4 is nil",
		`"has space": the name must be`,
		"it has no model",
		"two different agents",
		"MaxIterations is -2",
		`delivers to "opps"`,
		"needs a sandbox",
		`scope "forever"`,
		"output schema",
		`tool "twice": the agent already has`,
		`type "int" is not one of`,
		`guarantee "exactly_once"`,
		`tool "scalar": parameters must be`,
		`tool "channel": type`,
		`tool "unasked": a read_only call is never in doubt`,
		`tool "eager": Retry.Attempts is -1`,
		`tool "eager": Retry.Backoff is 5ns`,
		`tool "hidden": no field`,
		`tool "hasty": a timeout is 30ns`,
		"ModelTimeout is 60ns",
		`tool "unguarded": its approval rule reads "Lines.Amount"`,
	} {
		contains(t, err.Error(), want)
	}
	equal(t, "a rule that reads part of the input is refused", strings.Contains(err.Error(), `"guarded"`), false)
}

func TestAMisspeltRecoverySwitchIsRefused(t *testing.T) {
	t.Setenv("LEGION_RECOVER_ON_START", "flase")
	err := legion.Config{Store: memory.New()}.Validate()
	is(t, err, legion.ErrInvalid)
	contains(t, err.Error(), "LEGION_RECOVER_ON_START")
}

func TestAClosedRuntimeRefuses(t *testing.T) {
	inWorld(t, func(w *world) {
		p := w.start(testAgent(at.Echo()))
		must(w.call(p, "hi"))
		is(w, p.Ready(w.ctx), nil)
		is(w, p.Close(), nil)
		is(w, p.Close(), nil)
		_, err := w.call(p, "hi")
		is(w, err, legion.ErrClosed)
		_, err = p.Show(w.ctx, "a")
		is(w, err, legion.ErrClosed)
		is(w, p.Ready(w.ctx), legion.ErrClosed)
		is(w, p.RecoverAll(w.ctx, nil), legion.ErrClosed)
	})
}
