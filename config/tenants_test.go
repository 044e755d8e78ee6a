package config_test

import (
	"strings"
	"testing"
	"time"

	"github.com/legion-go/legion"
)

func TestTenantsHaveTheUsualLimitsOrTheirOwn(t *testing.T) {
	t.Setenv("BUDGET", "12.5")
	config := build(t, `
store: "memory:"
tenants:
  running_turns: 20
  spend: {usd: 50, window: 7d}
  own:
    acme: {spend: "${BUDGET}"}
    1001: {running_turns: Unlimited, spend: {usd: unlimited}}
    "日本 Co.": {running_turns: 3, spend: {usd: 0.5, window: 1h}}
`)
	rt, err := legion.Start(t.Context(), config)
	must(t, err)
	defer rt.Close()
	const week = 7 * 24 * time.Hour
	for tenant, want := range map[string]legion.TenantLimits{
		"other":  {RunningTurns: 20, Spend: legion.Spend{USD: 50, Window: week}},
		"acme":   {RunningTurns: 20, Spend: legion.Spend{USD: 12.5, Window: week}},
		"1001":   {Spend: legion.Spend{Window: week}},
		"日本 Co.": {RunningTurns: 3, Spend: legion.Spend{USD: 0.5, Window: time.Hour}},
	} {
		if got := rt.TenantLimits(tenant); got != want {
			t.Errorf("%s has %+v, want %+v", tenant, got, want)
		}
	}
}

func TestMistakesInTenantsLimits(t *testing.T) {
	for source, want := range map[string]string{
		"{running_turns: 0}":              "must be more than zero, or write unlimited",
		"{running_turns: -1}":             "must not be negative",
		"{spend: {usd: 0}}":               "must be more than zero",
		"{spend: {usd: -1}}":              "must be more than zero",
		"{spend: {usd: $50}}":             "is not a number",
		"{spend: {window: 1h}}":           "usd",
		"{spend: {usd: 5, window: 24}}":   "has no unit",
		"{spend: {usd: 5, window: 400d}}": "366 days",
		"{acme: {running_turns: 5}}":      "acme",
		`{own: {"acme ": {spend: 5}}}`:    "ends with a space",
	} {
		err := loadError(t, "tenants: "+source)
		wantMistakes(t, err, "1: tenants")
		if !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", source, err, want)
		}
	}
}
