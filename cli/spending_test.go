package cli_test

import (
	"testing"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/test/support/fakeopenai"
)

func TestUsageShowsWhoSpentWhatAndABudgetRefusesARun(t *testing.T) {
	r := newRig(t)
	r.serveModels(`agents: {a: {model: "p:priced"}, b: {model: "p:other"}}
prices: {"p:priced": {input: 1, output: 0}}
tenants: {own: {acme: {spend: 2}}}`, func(fakeopenai.Request) fakeopenai.Reply {
		return fakeopenai.Reply{Text: "ok", Usage: fakeopenai.Usage{Input: 1e6}}
	})
	r.run(0, "usage").says("No model calls of the last 24h")
	r.run(0, "run", "a", "go", "--tenant", "acme")
	r.run(0, "run", "a", "go", "--tenant", "acme", "--user", "ann")
	r.run(1, "run", "a", "go", "--tenant", "acme").says("has spent its budget")
	r.run(0, "run", "a", "go")
	r.run(0, "run", "b", "go")

	r.run(0, "usage").shows("TENANT", "acme", "2,000,000", "$2.00 in 24h, spent until", "(none)", "at least $3.00")
	r.run(0, "usage", "--by", "model", "--since", "7d").shows("p:priced", "$3.00", "p:other", "unknown")
	report := decode[legion.UsageReport](r.run(0, "usage", "--by", "agent", "--tenant", "acme", "--json"))
	if len(report.Items) != 1 || report.Items[0].Name != "a" || *report.Total.CostUSD != 2 {
		t.Errorf("acme's usage by agent is %+v", report)
	}
	r.run(2, "usage", "--by", "user").says("tenant", "agent", "model")
	r.run(2, "usage", "--since", "7").says("7d")
	r.run(2, "usage", "--tenant", "").says("empty")
}
