package config

import (
	"strings"

	"github.com/legion-go/legion"
	doc "github.com/legion-go/legion/config/internal/document"
)

type tenantsKeys struct {
	tenantKeys
	Own doc.Map[tenantKeys] `key:"own" alias:"overrides,except,plans"`
}

func (tenantsKeys) Descriptions() map[string]string {
	return map[string]string{
		"own": "The limits of single tenants, by name. A key that one leaves out has the value for all.",
	}
}

type tenantKeys struct {
	doc.At
	RunningTurns doc.CountLimit `key:"running_turns"`
	Spend        spendKeys      `key:"spend"`
}

func (tenantKeys) Descriptions() map[string]string {
	return map[string]string{
		"running_turns": "The turns that a tenant runs at once. More wait. Default unlimited, or 100 with a spend.",
		"spend":         "A tenant's budget for model calls.",
	}
}

type spendKeys struct {
	doc.At
	USD    doc.NumberLimit `key:"usd,required,short"`
	Window doc.Duration    `key:"window"`
}

func (spendKeys) Descriptions() map[string]string {
	return map[string]string{
		"usd":    "The budget in US dollars, or unlimited.",
		"window": "The rolling time that it is for, from 1s to 366d. Default 24h.",
	}
}

func (b *builder) tenants() legion.Tenants {
	k := &b.keys.Tenants
	usual := b.tenantLimits(&k.tenantKeys)
	tenants := legion.Tenants{RunningTurns: usual.RunningTurns, Spend: usual.Spend}
	if len(k.Own.Names) == 0 {
		return tenants
	}
	own := map[string]legion.TenantLimits{}
	for _, name := range k.Own.Names {
		if name == "" || name != strings.TrimSpace(name) {
			b.Fail(k.Own.ByName[name].At, "no tenant has a name that is empty, or begins or ends with a space")
		}
		own[name] = b.tenantLimits(k.Own.ByName[name])
	}
	tenants.Own = func(tenant string) legion.TenantLimits { return own[tenant] }
	return tenants
}

func (b *builder) tenantLimits(k *tenantKeys) legion.TenantLimits {
	limits := legion.TenantLimits{
		RunningTurns: k.RunningTurns.Get(b.Reader),
		Spend:        legion.Spend{USD: k.Spend.USD.Get(b.Reader), Window: k.Spend.Window.Get(b.Reader)},
	}
	if err := limits.Validate(); err != nil {
		b.Fail(k.Spend.At, "%v", err)
		return legion.TenantLimits{}
	}
	return limits
}
