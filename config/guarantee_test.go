package config_test

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/config"
)

func TestGuaranteesRetriesAndReconcilers(t *testing.T) {
	built, err := loadWithChildren(t,
		local+`agents: {a: {model: "local:m", tools: [lookup, ship, mail, server], deliver_to: c}}
tools:
  lookup: {http: "http://127.0.0.1:1", guarantee: read_only, retry: {}}
  ship:
    http: "http://127.0.0.1:1"
    guarantee: at_least_once
    retry: {attempts: 3, backoff: 2s, max_backoff: 1m}
    reconcile: "http://127.0.0.1:1"
  mail: {http: "http://127.0.0.1:1", reconcile: "http://127.0.0.1:1"}
  server: {mcp: {`+selfAs("mcp")+`}, retry: {attempts: 2}, reconcile: "http://127.0.0.1:1"}
channels:
  c: {webhook: "http://127.0.0.1:1", guarantee: at_least_once, reconcile: "http://127.0.0.1:1"}
`).Build(t.Context())
	must(t, err)
	type settings struct {
		Guarantee  agent.Guarantee
		Retry      *agent.RetryPolicy
		Reconciler bool
	}
	got := map[string]settings{}
	for _, tool := range built.Agents[0].Tools {
		got[tool.Name] = settings{tool.Guarantee, tool.Retry, tool.Reconcile != nil}
	}
	ship := &agent.RetryPolicy{Attempts: 3, Backoff: 2 * time.Second, MaxBackoff: time.Minute}
	if diff := cmp.Diff(map[string]settings{
		"lookup":        {agent.GuaranteeReadOnly, &agent.RetryPolicy{}, false},
		"ship":          {agent.GuaranteeAtLeastOnce, ship, true},
		"mail":          {"", nil, true},
		"server__look":  {agent.GuaranteeReadOnly, &agent.RetryPolicy{Attempts: 2}, false},
		"server__touch": {"", &agent.RetryPolicy{Attempts: 2}, true},
	}, got); diff != "" {
		t.Error(diff)
	}
	if built.Channels[0].Reconcile == nil {
		t.Error("the channel has no reconciler")
	}
}

func TestMistakesAboutGuarantees(t *testing.T) {
	for source, want := range map[string]string{
		"tools: {t: {command: x, guarantee: read_only, reconcile: 'http://h'}}": "1: tools.t.reconcile: a read_only",
		"tools: {t: {command: x, retry: {backoff: 1m, max_backoff: 1s}}}":       "1: tools.t.retry.max_backoff: it is",
		"tools: {t: {command: x, retry: {attempts: 0}}}":                        "1: tools.t.retry.attempts:",
		"channels: {c: {webhook: 'http://h', guarantee: read_only}}":            `1: channels.c.guarantee: "read_only"`,
		"channels: {c: {webhook: 'http://h', retry: {attempts: 2}}}":            `1: channels.c: unknown key "retry"`,
	} {
		_, err := config.Load(write(t, source), config.Options{})
		wantMistakes(t, err, want)
	}
}
