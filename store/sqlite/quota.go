package sqlite

import (
	"context"
	"time"

	"github.com/legion-go/legion/store"
)

const addUse = `
	INSERT INTO legion_usage VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
	ON CONFLICT DO UPDATE SET
		turns = turns + excluded.turns,
		model_calls = model_calls + excluded.model_calls,
		input_tokens = input_tokens + excluded.input_tokens,
		output_tokens = output_tokens + excluded.output_tokens,
		cost_nano_usd = cost_nano_usd + excluded.cost_nano_usd,
		unpriced_tokens = unpriced_tokens + excluded.unpriced_tokens`

// spend records an account's use.
func (t *tx) spend(u store.Use, turns int64) error {
	at := t.now.UnixMicro()
	if grain := u.Grain.Microseconds(); grain > 0 {
		at = (at/grain + 1) * grain
	}
	return t.exec(addUse, u.Caller, u.Tenant, at, u.Agent, u.Model, turns,
		u.ModelCalls, u.InputTokens, u.OutputTokens, u.CostNanoUSD, u.UnpricedTokens)
}

const countActive = `SELECT count(*) FROM legion_agents INDEXED BY legion_agents_active WHERE active_for = ?`

// checkQuota returns the refusal of a message to a, if any.
func (t *tx) checkQuota(a *agent, q store.Quota) (refused, err error) {
	if err := t.forgetUsage(q); err != nil {
		return nil, err
	}
	if refused, err := t.checkWindow(q); refused != nil || err != nil {
		return refused, err
	}
	if q.Running == 0 || a.stored.activeFor.String == q.Caller {
		return nil, nil
	}
	var active int64
	if _, err := t.row(countActive, []any{q.Caller}, &active); err != nil || active < q.Running {
		return nil, err
	}
	return &store.QuotaError{Limit: store.LimitRunningAgents}, nil
}

// These take more rows than a turn adds, but not so many that a backlog would delay the post.
const (
	deleteUsage = `
		DELETE FROM legion_usage WHERE (caller, tenant, used_at, agent, model) IN (
			SELECT caller, tenant, used_at, agent, model FROM legion_usage INDEXED BY `
	deleteOldUsage       = deleteUsage + `legion_usage_age WHERE tenant = '' AND used_at <= ? LIMIT 1000)`
	deleteOldTenantUsage = deleteUsage + `legion_usage_tenant_age WHERE tenant <> '' AND used_at <= ? LIMIT 1000)`
)

// forgetUsage remembers a caller's window, and forgets use that is older than the longest. That is any
// caller's use, since many never come back. For a tenant's quota it forgets the old use of any tenant.
func (t *tx) forgetUsage(q store.Quota) error {
	if q.Caller == "" {
		return t.exec(deleteOldTenantUsage, micros(t.now.Add(-store.TenantUseKept)))
	}
	var longest time.Duration
	if _, err := t.row(`SELECT longest_nanos FROM legion_windows`, nil, (*int64)(&longest)); err != nil {
		return err
	}
	if q.Window > longest {
		longest = q.Window
		if err := t.exec(`UPDATE legion_windows SET longest_nanos = ?`, longest); err != nil {
			return err
		}
	}
	return t.exec(deleteOldUsage, micros(t.now.Add(-longest)))
}

// Balances implements [store.Meter].
func (s *Store) Balances(ctx context.Context, budgets []store.Quota) ([]store.Balance, error) {
	return batch(ctx, s, reading, budgets, (*tx).balance)
}

const sumSpending = `SELECT coalesce(sum(model_calls), 0), coalesce(sum(cost_nano_usd), 0) FROM ` + usageInWindow

func (t *tx) balance(q store.Quota) (b store.Balance, err error) {
	_, err = t.row(sumSpending, t.windowOf(q), &b.ModelCalls, &b.CostNanoUSD)
	if err == nil && b.CostNanoUSD >= q.CostNanoUSD {
		b.RetryAfter, err = t.timeToLose(q, `cost_nano_usd`, b.CostNanoUSD-q.CostNanoUSD)
	}
	return b, err
}

// checkWindow refuses if an account's use within its window reaches a bound.
func (t *tx) checkWindow(q store.Quota) (refused, err error) {
	refused, err = t.checkBound(q, store.LimitTurns, q.Turns, `turns`)
	if refused == nil && err == nil {
		refused, err = t.checkBound(q, store.LimitTokens, q.Tokens, `input_tokens + output_tokens`)
	}
	if refused == nil && err == nil {
		refused, err = t.checkBound(q, store.LimitSpend, q.CostNanoUSD, `cost_nano_usd`)
	}
	return refused, err
}

const usageInWindow = `legion_usage WHERE caller = ? AND tenant = ? AND used_at > ?`

// windowOf returns the arguments of usageInWindow.
func (t *tx) windowOf(q store.Quota) []any {
	return []any{q.Caller, q.Tenant, micros(t.now.Add(-q.Window))}
}

// checkBound refuses if the sum of an expression over the use within the window reaches bound.
func (t *tx) checkBound(q store.Quota, limit store.QuotaLimit, bound int64, amount string) (refused, err error) {
	if bound == 0 {
		return nil, nil
	}
	// A plain sum is much quicker than a running one, and nearly always enough.
	var used int64
	_, err = t.row(`SELECT coalesce(sum(`+amount+`), 0) FROM `+usageInWindow, t.windowOf(q), &used)
	if err != nil || used < bound {
		return nil, err
	}
	retryAfter, err := t.timeToLose(q, amount, used-bound)
	return &store.QuotaError{Limit: limit, RetryAfter: retryAfter}, err
}

// timeToLose returns how long it takes until more than excess has left the window, of the sum of an expression.
func (t *tx) timeToLose(q store.Quota, amount string, excess int64) (time.Duration, error) {
	var lastToLeave time.Time
	_, err := t.row(`
		SELECT used_at FROM (
			SELECT used_at, sum(`+amount+`) OVER (ORDER BY used_at) AS gone FROM `+usageInWindow+`
		) WHERE gone > ? LIMIT 1`, append(t.windowOf(q), excess), (*stamp)(&lastToLeave))
	return lastToLeave.Add(q.Window).Sub(t.now), err
}

// Usage implements [store.Meter].
func (s *Store) Usage(ctx context.Context, f store.UsageFilter) ([]store.Use, error) {
	var c conditions
	c.addIf(f.Tenant == "", `tenant <> ''`)
	c.addIf(f.Tenant != "", `caller = '' AND tenant = ?`, f.Tenant)
	c.addIf(!f.Since.IsZero(), `used_at > ?`, micros(f.Since))
	query := `
		SELECT tenant, agent, model,
			sum(model_calls), sum(input_tokens), sum(output_tokens), sum(cost_nano_usd), sum(unpriced_tokens)
		FROM legion_usage` + c.where() + ` GROUP BY tenant, agent, model`
	fields := func(u *store.Use) []any {
		return []any{
			&u.Tenant, &u.Agent, &u.Model,
			&u.ModelCalls, &u.InputTokens, &u.OutputTokens, &u.CostNanoUSD, &u.UnpricedTokens,
		}
	}
	return fetch(ctx, s, reading, func(t *tx) ([]store.Use, error) { return collect(t, fields, query, c.args...) })
}

// DeleteUsage implements [store.Meter]. The rows are erased from the files as those of [Store.Delete] are.
func (s *Store) DeleteUsage(ctx context.Context, tenant string) error {
	return s.transact(ctx, writing, func(t *tx) error {
		if err := t.exec(`DELETE FROM legion_usage WHERE caller = '' AND tenant = ?`, tenant); err != nil {
			return err
		}
		return t.eraser.countDeletion(t)
	})
}
