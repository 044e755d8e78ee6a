package postgres

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/legion-go/legion/store"
)

// quotaTerms is a quota as the SQL functions take it in JSON. Each bound has the name of its [store.QuotaLimit].
type quotaTerms struct {
	Caller string `json:"caller"`
	Tenant string `json:"tenant"`
	// Window, and how long use must be kept for it, are in microseconds.
	Window  int64 `json:"window"`
	Kept    int64 `json:"kept"`
	Turns   int64 `json:"turns"`
	Tokens  int64 `json:"tokens"`
	Spend   int64 `json:"spend"`
	Running int64 `json:"running_agents"`
}

func quotaTermsOf(q store.Quota) quotaTerms {
	kept := q.Window
	if q.Caller == "" {
		kept = store.TenantUseKept
	}
	return quotaTerms{
		Caller:  q.Caller,
		Tenant:  q.Tenant,
		Window:  q.Window.Microseconds(),
		Kept:    kept.Microseconds(),
		Turns:   q.Turns,
		Tokens:  q.Tokens,
		Spend:   q.CostNanoUSD,
		Running: q.Running,
	}
}

// refusalOf is errorOf, for an outcome that may also be the name of a quota's limit.
func refusalOf(outcome string, retryAfter time.Duration) error {
	switch limit := store.QuotaLimit(outcome); limit {
	case store.LimitTurns, store.LimitTokens, store.LimitSpend, store.LimitRunningAgents:
		return &store.QuotaError{Limit: limit, RetryAfter: retryAfter}
	default:
		return errorOf(outcome)
	}
}

// Balances implements [store.Meter].
func (s *Store) Balances(ctx context.Context, budgets []store.Quota) ([]store.Balance, error) {
	st := statement{
		sql: `SELECT calls, spent, retry_after
			FROM unnest($1::text[]) WITH ORDINALITY q (quota, i), {schema}.legion_v2_balance(quota::jsonb) ORDER BY i`,
		args: []any{column(budgets, func(q store.Quota) string { return asJSON(quotaTermsOf(q)) })},
	}
	return collect(ctx, s, st, func(rows pgx.Rows) (b store.Balance, err error) {
		err = rows.Scan(&b.ModelCalls, &b.CostNanoUSD, &b.RetryAfter)
		return b, err
	})
}

// Usage implements [store.Meter].
func (s *Store) Usage(ctx context.Context, f store.UsageFilter) ([]store.Use, error) {
	var q selection
	q.whereIf(f.Tenant == "", `turns >= 0 AND length(tenant) > 0`)
	q.whereIf(f.Tenant != "", `caller = '' AND tenant = ?`, f.Tenant)
	q.whereIf(!f.Since.IsZero(), `used_at > ?`, instant(f.Since))
	st := statement{adHoc: true, args: q.args, sql: `
		SELECT tenant, agent, model, sum(model_calls)::bigint, sum(input_tokens)::bigint, sum(output_tokens)::bigint,
			sum(cost_nano_usd)::bigint, sum(unpriced_tokens)::bigint
		FROM {schema}.legion_usage` + q.whereClause() + ` GROUP BY tenant, agent, model`}
	return collect(ctx, s, st, func(rows pgx.Rows) (u store.Use, err error) {
		err = rows.Scan(&u.Tenant, &u.Agent, &u.Model,
			&u.ModelCalls, &u.InputTokens, &u.OutputTokens, &u.CostNanoUSD, &u.UnpricedTokens)
		return u, err
	})
}

// DeleteUsage implements [store.Meter].
func (s *Store) DeleteUsage(ctx context.Context, tenant string) error {
	return s.perform(ctx, "legion_v2_delete_usage", tenant)
}

// useArguments returns the group of legion_v2_commit's arrays that has the writes' uses.
func useArguments(writes []store.Write) []any {
	var places []int64
	var uses []store.Use
	for i, w := range writes {
		for _, u := range w.Uses {
			places = append(places, int64(i+1))
			uses = append(uses, u)
		}
	}
	return []any{
		places,
		column(uses, func(u store.Use) string { return u.Caller }),
		column(uses, func(u store.Use) string { return u.Tenant }),
		column(uses, func(u store.Use) string { return u.Agent }),
		column(uses, func(u store.Use) string { return u.Model }),
		column(uses, func(u store.Use) time.Duration { return u.Grain }),
		column(uses, func(u store.Use) int64 { return u.ModelCalls }),
		column(uses, func(u store.Use) int64 { return u.InputTokens }),
		column(uses, func(u store.Use) int64 { return u.OutputTokens }),
		column(uses, func(u store.Use) int64 { return u.CostNanoUSD }),
		column(uses, func(u store.Use) int64 { return u.UnpricedTokens }),
	}
}
