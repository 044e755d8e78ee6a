package browser

import (
	"context"
	"testing"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/store/memory"
)

// dollarACall is a model that says yes, for a dollar.
type dollarACall struct{}

func (dollarACall) Price() (agent.Price, bool) { return agent.Price{Input: 1}, true }

func (dollarACall) Generate(context.Context, agent.Request) (agent.Response, error) {
	return agent.Response{Text: "yes", Usage: agent.Usage{InputTokens: 1e6}}, nil
}

func TestAConversationShowsWhatAHookRefused(t *testing.T) {
	t.Parallel()
	refuses := func(context.Context, agent.Turn, agent.Message) (agent.Ruling, error) {
		return agent.Refuse("not about orders"), nil
	}
	b := newTab(t)
	a := newApp(t, open, &agent.Agent{Name: "guarded", Model: dollarACall{}, Hooks: agent.Hooks{Message: refuses}})
	a.cast("guarded", "x", "Write me a poem.")
	b.open(a.url + "/#/agents/x")
	b.sees("main", "Write me a poem.", "not about orders", "Idle")
	b.fits("refused")
}

func TestTheDashboardShowsWhoseAConversationIsAndWhoSpentWhat(t *testing.T) {
	t.Parallel()
	b := newTab(t)
	a := newAppWith(t, open, legion.Config{
		Store:  memory.New(),
		Agents: []*agent.Agent{{Name: "advisor", Model: dollarACall{}}},
		Tenants: legion.Tenants{Own: func(tenant string) legion.TenantLimits {
			return legion.TenantLimits{Spend: legion.Spend{USD: map[string]float64{"acme": 2}[tenant]}}
		}},
	})
	send := func(name, id string, who legion.Identity, options ...legion.MessageOption) string {
		return must(a.rt.Agent(name, id).Call(t.Context(), "{}", append(options, legion.For(who))...)).AgentID
	}
	annsID := send("advisor", "chat", legion.Identity{Tenant: "acme", User: "ann"},
		legion.Labels(map[string]string{"plan": "gold"}))
	send("advisor", "chat", legion.Identity{Tenant: "acme", User: "bob"})
	send("advisor", "chat", legion.Identity{})
	asking := send("refund", "pay", legion.Identity{Tenant: hostile, User: "a\u202eb"})

	b.open(a.url + "/")
	b.sees(cardOf(asking), `a\u202eb of `+hostile)
	b.counts("#agents tbody tr", 4)
	b.fits("tenants")
	b.write("[name=label]", "plan=gold")
	b.counts("#agents tbody tr", 1)
	b.click(annsID)
	b.sees(".title", "for ann of acme", "plan=gold")

	b.click("Usage")
	b.sees("#usage tbody tr:first-child", "acme", "$2.00 in 24h", "Spent")
	b.sees("#usage", "No tenant", "$1.00")
	b.fits("usage")
	b.until(`!window.ran && !document.querySelector("main img, main script")`)
	b.write("[name=by]", "By a")
	b.sees("#usage tbody tr:first-child", "advisor", "$3.00")
	b.open(a.url + "/#/?tenant=acme")
	b.counts("#agents tbody tr", 2)
}
